cmake_minimum_required(VERSION 3.25)
project(Fleet LANGUAGES CXX CUDA)

find_package(Approx 0.1 REQUIRED)
approx_add_verifier(controller ../cruise/controller.onnx CUDA ANALYSES bounds)

add_executable(fleet fleet.cu)
target_link_libraries(fleet PRIVATE controller)
