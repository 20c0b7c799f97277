# The runtime as approx-opt links it to a model. That of its own architecture goes inside it.
# Another's is installed in lib/approx/TRIPLE, with the C library to link against.

set(APPROX_RUNTIME_FOLDER ${PROJECT_BINARY_DIR}/hosted)
find_program(APPROX_OBJCOPY llvm-objcopy-22 REQUIRED)

# approx_add_relocatable(NAME LINK LIBRARY... SUPPORT FILE...) makes one object file of what it
# needs from the libraries and from the toolchain's support files.
function(approx_add_relocatable name)
  cmake_parse_arguments(arg "" "" "LINK;SUPPORT" ${ARGN})
  add_executable(${name})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${APPROX_RUNTIME_FOLDER} SUFFIX .o LINKER_LANGUAGE CXX)
  # With -r, lld 22 writes unwinding tables that it cannot read back.
  target_link_options(${name} PRIVATE
    -r -nostdlib -fuse-ld=bfd -Wl,--strip-debug,--force-group-allocation
    -Wl,--undefined=kApproxNotices)
  add_library(${name}Support INTERFACE)
  target_link_libraries(${name} PRIVATE ${arg_LINK} ${name}Support)
  foreach(file ${arg_SUPPORT})
    approx_find_toolchain_file(path ${file})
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
  COMMAND ${APPROX_OBJCOPY} --wildcard --keep-global-symbol=approx_*
    --strip-unneeded $<TARGET_FILE:ApproxLibraryRuntime>)

# approx-opt refuses a runtime that was built from other sources than its own.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  runtime/*.cpp runtime/*.h tools/verifier/*.cpp tools/verifier/*.h)
set(APPROX_RUNTIME_STAMP ${APPROX_RUNTIME_FOLDER}/sources.sha256)
file(MAKE_DIRECTORY ${APPROX_RUNTIME_FOLDER})
add_custom_command(OUTPUT ${APPROX_RUNTIME_STAMP}
  COMMAND ${CMAKE_COMMAND} -E sha256sum ${runtime_sources} >${APPROX_RUNTIME_STAMP}
  DEPENDS ${runtime_sources} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(ApproxRuntimeStamp ALL DEPENDS ${APPROX_RUNTIME_STAMP})

if(CMAKE_CROSSCOMPILING)
  set(folder lib/approx/${CMAKE_CXX_COMPILER_TARGET})
  install(FILES $<TARGET_FILE:ApproxRunner> $<TARGET_FILE:ApproxLibraryRuntime>
    ${APPROX_RUNTIME_STAMP} DESTINATION ${folder})
  foreach(file libc.so.6 libm.so.6 libgcc_s.so.1 ${APPROX_LOADER})
    approx_find_toolchain_file(path ${file})
    file(REAL_PATH ${path} path)
    install(FILES ${path} DESTINATION ${folder} RENAME ${file})
  endforeach()
endif()
