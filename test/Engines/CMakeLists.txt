add_executable(import-and-evaluate ImportAndEvaluate.cpp)
target_link_libraries(import-and-evaluate PRIVATE import-evaluator)

if(NOT Python_EXECUTABLE)
  add_test(NAME engines COMMAND ${CMAKE_COMMAND} -E echo "Skipped: run tools/setup-python")
  set_tests_properties(engines PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

add_test(NAME engines COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
  --importer $<TARGET_FILE:import-and-evaluate>)
add_test(NAME engines-deployed COMMAND ${Python_EXECUTABLE} -B
  ${CMAKE_CURRENT_SOURCE_DIR}/deployed.py $<TARGET_FILE:import-and-evaluate>)
add_test(NAME engines-accuracy COMMAND ${Python_EXECUTABLE} -B
  ${CMAKE_CURRENT_SOURCE_DIR}/accuracy.py --stride 16411)
add_test(NAME engines-worst COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/worst.py
  --compiler $<TARGET_FILE:approx-opt> ${PROJECT_SOURCE_DIR}/examples/cruise/controller.onnx)
