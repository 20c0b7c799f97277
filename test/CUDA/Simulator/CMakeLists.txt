# With build/simulator in LD_LIBRARY_PATH, a verifier's `--device cuda` runs on the processor.
find_package(Boost REQUIRED COMPONENTS context)

add_library(cuda-simulator SHARED Compile.cpp Driver.cpp Races.cpp Scheduler.cpp)
target_link_libraries(cuda-simulator PRIVATE ApproxModuleAbi Boost::context)
target_compile_definitions(cuda-simulator PRIVATE
  SIMULATOR_COMPILER="${CMAKE_CXX_COMPILER}"
  SIMULATOR_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
  SIMULATOR_CACHE="${PROJECT_BINARY_DIR}/simulator/compiled")
set_target_properties(cuda-simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_library(nvrtc-simulator SHARED Nvrtc.cpp)
target_link_libraries(nvrtc-simulator PRIVATE ApproxModuleAbi)
set_target_properties(nvrtc-simulator PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)

set_target_properties(cuda-simulator nvrtc-simulator PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
add_dependencies(cuda-simulator nvrtc-simulator)
