approx_add_library(ApproxKernel
  Builders.cpp Effects.cpp Formulas.cpp Fuse.cpp Kernel.cpp ListRows.cpp Signature.cpp
  Verifiers.cpp
  LINK ApproxActivations ApproxNet)
