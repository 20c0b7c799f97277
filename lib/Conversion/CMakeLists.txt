approx_add_library(ApproxConversion
  Allowance.cpp ApproxToKernel.cpp BoundsPrograms.cpp ChainedNetwork.cpp Differentiate.cpp ForwardPrograms.cpp Gain.cpp
  Interpret.cpp JacobianPrograms.cpp Network.cpp Parameters.cpp Programs.cpp
  SegmentPrograms.cpp Sweep.cpp SweepPlan.cpp
  LINK ApproxDomains ApproxNetTransforms)
set_source_files_properties(Network.cpp PROPERTIES
  COMPILE_DEFINITIONS APPROX_VERSION="${PROJECT_VERSION}")
