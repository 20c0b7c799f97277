approx_add_library(ApproxActivations
  # The arithmetic that facts are written in
  Elementary.cpp Enclosure.cpp Series.cpp
  # What is derived from the facts
  Activation.cpp Curved.cpp Graph.cpp Kinked.cpp Relaxation.cpp Slopes.cpp Wavy.cpp
  # The facts
  Abs.cpp Arcs.cpp Clip.cpp Elu.cpp Erf.cpp Exp.cpp Gelu.cpp HardSwish.cpp LeakyRelu.cpp Log.cpp
  Narrowing.cpp Power.cpp Relu.cpp Sigmoid.cpp Silu.cpp Softplus.cpp Softsign.cpp Steps.cpp Tanh.cpp
  Waves.cpp
  LINK ApproxNet)
