add_executable(import-and-evaluate ImportAndEvaluate.cpp)
target_link_libraries(import-and-evaluate PRIVATE import-evaluator)

if(NOT Python_EXECUTABLE)
  add_test(NAME engines COMMAND ${CMAKE_COMMAND} -E echo "Skipped: run tools/setup-python")
  set_tests_properties(engines PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

add_test(NAME engines COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
  --importer $<TARGET_FILE:import-and-evaluate>)
