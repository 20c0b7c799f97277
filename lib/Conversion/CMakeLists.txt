approx_add_library(ApproxConversion
  ApproxToKernel.cpp BoundsPrograms.cpp Differentiate.cpp ForwardPrograms.cpp Gain.cpp
  Interpret.cpp JacobianPrograms.cpp Network.cpp Programs.cpp SegmentPrograms.cpp Sweep.cpp
  LINK ApproxDomains ApproxNetTransforms)
