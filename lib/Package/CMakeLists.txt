# The runner is all of a verifier but its module and the C library, as one relocatable object.
add_executable(ApproxRunner)
set_target_properties(ApproxRunner PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} SUFFIX .o LINKER_LANGUAGE CXX)
# With -r, lld 22 writes unwinding tables that it cannot read back.
target_link_options(ApproxRunner PRIVATE -r -nostdlib -fuse-ld=bfd -Wl,--strip-debug,--force-group-allocation)
add_library(ApproxStaticSupport INTERFACE)
target_link_libraries(ApproxRunner PRIVATE ApproxVerifierMain ApproxRuntime ApproxStaticSupport)
foreach(name Scrt1.o libstdc++.a libgcc.a libgcc_eh.a libc_nonshared.a)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  target_link_libraries(ApproxStaticSupport INTERFACE ${path})
endforeach()

# Assembled here, since a compiler cache would not see the file that it includes.
file(GENERATE OUTPUT Runner.s INPUT Runner.s.in)
add_custom_command(OUTPUT Runner.o
  COMMAND ${CMAKE_C_COMPILER} -c Runner.s -o Runner.o
  DEPENDS ApproxRunner ${CMAKE_CURRENT_BINARY_DIR}/Runner.s)

approx_add_library(ApproxPackage Link.cpp Module.cpp ${CMAKE_CURRENT_BINARY_DIR}/Runner.o
  LINK ApproxAbstract ApproxTargetCPU ApproxTargetCUDA lldELF lldCommon)
