add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(Activations)
add_subdirectory(Dialect/Net)
add_subdirectory(runtime)
add_subdirectory(Import)
add_subdirectory(Soundness)
add_subdirectory(CUDA)
# Last, since it names the data that Import finds.
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
