approx_add_library(ApproxNetTransforms
  Arrangement.cpp Bias.cpp Fold.cpp Layout.cpp LayoutPlan.cpp Maximum.cpp Pair.cpp Passes.cpp
  Remap.cpp TermSum.cpp Terms.cpp
  LINK ApproxNet)
