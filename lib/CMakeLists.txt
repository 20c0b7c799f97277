approx_add_library(ApproxSupport Support/Table.cpp)
add_subdirectory(Dialect/Net)
