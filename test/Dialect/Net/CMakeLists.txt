find_package(GTest REQUIRED)
add_executable(net-passes-test PassesTest.cpp)
target_link_libraries(net-passes-test PRIVATE ApproxNetTransforms GTest::gtest_main gmpxx gmp)
add_test(NAME net-passes COMMAND net-passes-test)
