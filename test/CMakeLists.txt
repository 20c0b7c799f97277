# No test sees the user's cache.
file(CONFIGURE OUTPUT Environment.cmake @ONLY
  CONTENT "set(ENV{XDG_CACHE_HOME} [[@CMAKE_CURRENT_BINARY_DIR@/cache]])\n")
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/Environment.cmake)

add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(Activations)
add_subdirectory(Dialect/Net)
add_subdirectory(runtime)
add_subdirectory(Import)
add_subdirectory(Engines)
add_subdirectory(Soundness)
add_subdirectory(CUDA)
add_subdirectory(Embed)
add_subdirectory(Docs)
add_subdirectory(Python)
# Last, since it names the data that Import finds.
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
