find_package(GTest REQUIRED)
approx_add_library(ApproxScalarCode ScalarCode.cpp LINK ApproxActivations)
add_executable(activations-test ElementaryTest.cpp RelaxationTest.cpp)
target_link_libraries(activations-test PRIVATE ApproxScalarCode GTest::gtest_main mpfr)
target_precompile_headers(activations-test REUSE_FROM ApproxPrecompiled)
# The precompiled header was built as position-independent library code.
set_target_properties(activations-test PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(activations-test PRIVATE -fPIC)
add_test(NAME activations COMMAND activations-test)
