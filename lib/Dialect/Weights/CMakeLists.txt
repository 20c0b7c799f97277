approx_add_library(ApproxWeights Weights.cpp)
