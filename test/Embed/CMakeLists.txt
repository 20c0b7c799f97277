find_package(GTest REQUIRED)
set(examples ${PROJECT_SOURCE_DIR}/examples)
set(model ${examples}/cruise/controller.onnx)

approx_add_verifier(controller ${model})
approx_add_verifier(first_layer ${model} ANALYSES eval OPTIONS --output=/1/Relu_output_0)

# The examples' own tests build them as a user would. This gives clang-tidy their commands.
add_library(examples OBJECT EXCLUDE_FROM_ALL
  ${examples}/cmake-app/margins.cpp ${examples}/monitor/monitor.c Latency.c)
target_link_libraries(examples PRIVATE controller)

# The CUDA source, of which a C++ compiler builds the entry points and NVRTC the kernels.
set(cuda_source ${CMAKE_CURRENT_BINARY_DIR}/controller.cu)
add_custom_command(OUTPUT ${cuda_source} controller.cuh
  COMMAND approx-opt ${model} --emit=cuda --analyses=segment,bounds -o ${cuda_source}
  DEPENDS approx-opt ${model})
set_source_files_properties(${cuda_source} PROPERTIES LANGUAGE CXX)

add_executable(library-test ContractTest.cpp CudaTest.cpp LibraryTest.cpp ${cuda_source})
target_include_directories(library-test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(library-test PRIVATE -O0)
target_compile_definitions(library-test PRIVATE CUDA_SOURCE="${cuda_source}")
target_link_libraries(library-test PRIVATE controller first_layer simulated-card GTest::gmock_main)
foreach(function malloc calloc realloc aligned_alloc mmap pthread_create)
  target_link_options(library-test PRIVATE -Wl,--wrap=${function})
endforeach()
add_test(NAME library COMMAND library-test)
set_tests_properties(library PROPERTIES TIMEOUT 300)

# In place of NVIDIA's runtime library, it lets what nvcc built run in the simulator.
add_library(simulated-card STATIC SimulatedCard.cpp)
target_link_libraries(simulated-card PUBLIC cuda-simulator)
add_library(simulated-cudart SHARED SimulatedCudart.cpp)
target_link_libraries(simulated-cudart PRIVATE simulated-card)
set_target_properties(simulated-cudart PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)

add_test(NAME cuda-app COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda-app.sh ${PROJECT_BINARY_DIR})
set_tests_properties(cuda-app PROPERTIES SKIP_RETURN_CODE 77)

# test/CUDA gives the real NVRTC every analysis, so the smallest does here.
add_test(NAME cuda-source COMMAND approx-opt ${model} --emit=cuda --analyses=eval -o smallest.cu)
add_test(NAME cuda-source-nvrtc COMMAND ${PROJECT_SOURCE_DIR}/test/CUDA/nvrtc.py sm_80 smallest.cu
  --installed ${PROJECT_BINARY_DIR}/nvrtc)
set_tests_properties(cuda-source PROPERTIES FIXTURES_SETUP cuda-source)
set_tests_properties(cuda-source-nvrtc PROPERTIES FIXTURES_REQUIRED cuda-source)
