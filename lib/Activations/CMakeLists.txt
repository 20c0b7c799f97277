approx_add_library(ApproxActivations Activation.cpp LeakyRelu.cpp Relu.cpp LINK ApproxNet)
