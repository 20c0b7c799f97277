cmake_minimum_required(VERSION 3.25)
project(Approx VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Error bounds are derived for the operations as written, so none may be contracted.
add_compile_options(-Wall -Wextra -ffp-contract=off)
# libstdc++ 12 calls a function that it deprecates, in std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)

include(CTest)
include(cmake/Ccache.cmake)
include(cmake/Toolchain.cmake)
include(cmake/Notices.cmake)

add_subdirectory(runtime)
add_subdirectory(tools/verifier)
include(cmake/HostedRuntime.cmake)
if(CMAKE_CROSSCOMPILING)
  return() # tools/cross-runtime builds only that.
endif()

include(cmake/CompilerLibrary.cmake)
add_subdirectory(dialects)
add_subdirectory(lib)
add_subdirectory(tools)
include(cmake/Install.cmake)
# pip builds the Python package. So does a build folder in which tools/setup-python has run.
if(NOT SKBUILD AND EXISTS ${PROJECT_BINARY_DIR}/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python)
endif()
if(Python_EXECUTABLE)
  add_subdirectory(python)
endif()
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
