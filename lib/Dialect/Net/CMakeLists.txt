approx_add_library(ApproxNet Memo.cpp Net.cpp Partials.cpp LINK ApproxSupport)
add_subdirectory(Transforms)
