# approx_add_relocatable(NAME LINK LIBRARY... SUPPORT FILE...) makes one object file of what it
# needs from the libraries and from the toolchain's support files.
function(approx_add_relocatable name)
  cmake_parse_arguments(arg "" "" "LINK;SUPPORT" ${ARGN})
  add_executable(${name})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} SUFFIX .o LINKER_LANGUAGE CXX)
  # With -r, lld 22 writes unwinding tables that it cannot read back.
  target_link_options(${name} PRIVATE
    -r -nostdlib -fuse-ld=bfd -Wl,--strip-debug,--force-group-allocation
    -Wl,--undefined=kApproxNotices)
  add_library(${name}Support INTERFACE)
  target_link_libraries(${name} PRIVATE ${arg_LINK} ${name}Support)
  foreach(file ${arg_SUPPORT})
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${file}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    target_link_libraries(${name}Support INTERFACE ${path})
  endforeach()
endfunction()

# The runner is all of a verifier but its module and the C library.
approx_add_relocatable(ApproxRunner LINK ApproxVerifierMain ApproxRuntime
  SUPPORT Scrt1.o libstdc++.a libgcc.a libgcc_eh.a libc_nonshared.a)

# A library has a C++ library of its own, which cannot clash with the program's. It shares the
# program's unwinder, since an exception cannot pass through the frames of two.
approx_add_relocatable(ApproxLibraryRuntime LINK ApproxRecycler ApproxRuntime
  SUPPORT libstdc++.a libgcc.a libc_nonshared.a)
target_link_options(ApproxLibraryRuntime PRIVATE -Wl,--undefined=approx_create_for_abi)
add_custom_command(TARGET ApproxLibraryRuntime POST_BUILD VERBATIM
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --wildcard --keep-global-symbol=approx_*
    --strip-unneeded $<TARGET_FILE:ApproxLibraryRuntime>)

set(headers ${PROJECT_SOURCE_DIR}/runtime/include)
file(GLOB header_files ${headers}/approx/*.h)
function(approx_join_headers root output)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${headers} -DROOT=${root} -DOUTPUT=${output}
      -P ${PROJECT_SOURCE_DIR}/cmake/JoinHeaders.cmake
    DEPENDS ${header_files} ${PROJECT_SOURCE_DIR}/cmake/JoinHeaders.cmake)
endfunction()
approx_join_headers(approx/cxx.h Api.h)
approx_join_headers(approx/cuda.h Cuda.h)

# Assembled here, since a compiler cache would not see the files that it includes.
file(GENERATE OUTPUT Embedded.s INPUT Embedded.s.in)
add_custom_command(OUTPUT Embedded.o
  COMMAND ${CMAKE_C_COMPILER} -c Embedded.s -o Embedded.o
  DEPENDS ApproxRunner ApproxLibraryRuntime Api.h Cuda.h Templates/Entries.cuh Templates/Records.cuh
    ${CMAKE_CURRENT_BINARY_DIR}/Embedded.s)

approx_add_library(ApproxPackage DataObject.cpp Generated.cpp Link.cpp Module.cpp Sources.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Embedded.o
  LINK ApproxAbstract ApproxTargetCPU ApproxTargetCUDA lldELF lldCommon)
