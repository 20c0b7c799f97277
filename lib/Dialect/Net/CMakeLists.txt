approx_add_library(ApproxNet Net.cpp LINK ApproxSupport)
