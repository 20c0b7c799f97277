cmake_minimum_required(VERSION 3.25)
project(Margins LANGUAGES CXX)

find_package(Approx 0.1 REQUIRED)
approx_add_verifier(controller ../cruise/controller.onnx ANALYSES radius)

add_executable(margins margins.cpp)
target_compile_features(margins PRIVATE cxx_std_17)
target_link_libraries(margins PRIVATE controller)
