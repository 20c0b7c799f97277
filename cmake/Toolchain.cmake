# approx_find_toolchain_file(VARIABLE NAME) gives the path of one of the target's support files.
function(approx_find_toolchain_file variable name)
  set(target ${CMAKE_CXX_COMPILER_TARGET})
  list(TRANSFORM target PREPEND --target=)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${target} -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${path} PARENT_SCOPE)
endfunction()
