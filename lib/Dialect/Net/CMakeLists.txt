approx_add_library(ApproxNet Memo.cpp Net.cpp LINK ApproxSupport)
add_subdirectory(Transforms)
