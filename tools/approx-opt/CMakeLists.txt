add_executable(approx-opt main.cpp)
# Compiling is mostly allocating small objects, and takes a quarter less time with jemalloc.
find_library(APPROX_JEMALLOC_ARCHIVE libjemalloc_pic.a REQUIRED)
target_link_libraries(approx-opt PRIVATE ApproxCompiler ${APPROX_JEMALLOC_ARCHIVE})
target_link_options(approx-opt PRIVATE LINKER:--undefined=malloc)
