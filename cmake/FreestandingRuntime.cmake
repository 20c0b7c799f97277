# The runtime of freestanding libraries, as LLVM bitcode for each architecture. It reads no header
# of the system, so it needs no cross toolchain.

# approx_add_freestanding_runtime(OUTPUT CLANG_OPTION...)
function(approx_add_freestanding_runtime output)
  set(runtime ${PROJECT_SOURCE_DIR}/runtime)
  set(standard ${CMAKE_CURRENT_BINARY_DIR}/standard)
  foreach(header algorithm array cfloat cmath cstdint)
    file(CONFIGURE OUTPUT ${standard}/${header} CONTENT "#include \"freestanding/Standard.h\"\n")
  endforeach()
  add_custom_command(OUTPUT ${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang++ ${ARGN} -std=c++20 -Os -Wall -Wextra -ffp-contract=off
      -ffreestanding -nostdlibinc -fno-exceptions -fno-rtti -fno-stack-protector
      -fno-unwind-tables -fno-asynchronous-unwind-tables
      -I${standard} -I${runtime}/include -I${runtime}/src
      -include freestanding/Support.cpp ${runtime}/src/freestanding/Bounds.cpp
      -c -emit-llvm -o ${output} -MD -MF ${output}.d
    DEPFILE ${output}.d)
endfunction()
