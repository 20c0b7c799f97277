approx_add_library(ApproxDomains
  Bounds.cpp Box.cpp ChainActivate.cpp ChainCoarsen.cpp ChainDecide.cpp ChainLinear.cpp
  ChainMeasure.cpp ChainPrecise.cpp Difference.cpp Dual.cpp
  Forward.cpp Neuronwise.cpp Output.cpp Planes.cpp Point.cpp Product.cpp Softmax.cpp Steps.cpp Sums.cpp
  Tighten.cpp Tune.cpp Zonotope.cpp
  LINK ApproxAbstract ApproxKernel ApproxModuleAbi)
