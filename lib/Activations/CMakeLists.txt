approx_add_library(ApproxActivations
  Activation.cpp Enclosure.cpp Graph.cpp Kinked.cpp Relaxation.cpp
  Abs.cpp Clip.cpp LeakyRelu.cpp Relu.cpp
  LINK ApproxNet)
