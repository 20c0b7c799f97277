approx_add_library(ApproxConversion ApproxToKernel.cpp Interpret.cpp Network.cpp LINK ApproxDomains)
