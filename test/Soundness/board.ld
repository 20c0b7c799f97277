/* The MPS2 AN500, a Cortex-M7 board that QEMU emulates. QEMU clears the memory. */
ENTRY(reset)
SECTIONS {
  .text 0 : { LONG(0x20400000) /* The stack's top. */ KEEP(*(.vectors)) *(.text*) }
  .rodata : { *(.rodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  .bss 0x60000000 : { *(.bss*) }
}
