approx_add_library(ApproxNet Net.cpp LINK ApproxSupport)
add_subdirectory(Transforms)
