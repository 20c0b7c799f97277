approx_add_library(ApproxConversion
  ApproxToKernel.cpp BoundsPrograms.cpp ForwardPrograms.cpp Interpret.cpp Network.cpp
  LINK ApproxDomains)
