approx_add_library(ApproxNet Net.cpp Transposes.cpp LINK ApproxSupport)
add_subdirectory(Transforms)
