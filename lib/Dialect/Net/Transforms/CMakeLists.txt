approx_add_library(ApproxNetTransforms
  Arrangement.cpp Bias.cpp Fold.cpp Layout.cpp LayoutPlan.cpp Maximum.cpp Passes.cpp Remap.cpp
  Terms.cpp
  LINK ApproxNet)
