add_executable(approx-opt main.cpp)
target_link_libraries(approx-opt PRIVATE ApproxCompiler)
