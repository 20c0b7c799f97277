find_package(GTest REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_path(ONNX_TEST_DATA node/test_relu/model.onnx PATHS /usr/share/libonnx-testdata/data REQUIRED)

add_library(import-evaluator OBJECT Evaluator.cpp)
target_link_libraries(import-evaluator PUBLIC ApproxImport)
target_include_directories(import-evaluator INTERFACE .)

add_executable(import-test
  AttentionTest.cpp CutsTest.cpp TransformersTest.cpp
  DisputesTest.cpp ExportersTest.cpp FilesTest.cpp Fixture.cpp NodeTest.cpp NonlinearTest.cpp
  OperatorsTest.cpp RandomGraphTest.cpp RefusalsTest.cpp RoundingTest.cpp StepsTest.cpp
  StoredTest.cpp IndicesTest.cpp)
target_link_libraries(import-test
  PRIVATE import-evaluator ApproxNetTransforms onnx GTest::gmock GTest::gtest_main gmpxx gmp)
target_include_directories(import-test PRIVATE ${PROJECT_SOURCE_DIR}/lib/Import)
target_compile_definitions(import-test PRIVATE ONNX_TEST_DATA="${ONNX_TEST_DATA}"
  OPERATORS_PAGE="${PROJECT_SOURCE_DIR}/docs/operators.md")
# The tests take longer to build than to run.
target_precompile_headers(import-test PRIVATE Fixture.h)
target_compile_options(import-test PRIVATE -O0)
add_test(NAME import COMMAND import-test)

option(APPROX_FUZZ "Build the libFuzzer targets" OFF)
if(APPROX_FUZZ)
  # The importer's sources are compiled again, with sanitizers and with small limits.
  get_target_property(sources ApproxImport SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/lib/Import/)
  add_executable(import-fuzzer Fuzzer.cpp ${sources})
  set_target_properties(import-fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(import-fuzzer
    PRIVATE ApproxActivations ApproxNet ApproxRuntime ApproxSupport onnx_proto ZLIB::ZLIB)
  target_include_directories(import-fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/lib/Import)
  target_compile_definitions(import-fuzzer PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(import-fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only)
  target_link_options(import-fuzzer PRIVATE ${sanitizers})
endif()
