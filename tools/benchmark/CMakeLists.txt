add_executable(benchmark-calls calls.cpp)
target_link_libraries(benchmark-calls PRIVATE ApproxRuntime)
