approx_add_library(ApproxNet Depth.cpp Memo.cpp Net.cpp Partials.cpp LINK ApproxSupport)
add_subdirectory(Transforms)
