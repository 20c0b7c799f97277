approx_add_library(ApproxDomains ChainActivate.cpp ChainDecide.cpp ChainLinear.cpp Point.cpp
  LINK ApproxAbstract ApproxKernel ApproxModuleAbi)
