approx_add_library(ApproxKernel Builders.cpp Fuse.cpp Kernel.cpp ListRows.cpp Verifiers.cpp
  LINK ApproxNet)
