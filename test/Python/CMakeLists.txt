if(NOT Python_EXECUTABLE)
  add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "Skipped: run tools/setup-python")
  set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

# Tests that need PyTorch or Ray are skipped without them. tools/check-embedding runs those.
add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m unittest discover --verbose
  --start-directory ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
