# Linked with a compiled module, this is a verifier.
find_package(CLI11 2.1 REQUIRED)

add_library(ApproxVerifierMain OBJECT
  Arguments.cpp
  Bounds.cpp
  Eval.cpp
  Info.cpp
  Inputs.cpp
  Jacobian.cpp
  Lipschitz.cpp
  Outputs.cpp
  Parser.cpp
  Printing.cpp
  Probability.cpp
  Radius.cpp
  Region.cpp
  ReportFile.cpp
  Segment.cpp
  SegmentJson.cpp
  SegmentTable.cpp
  Session.cpp
  Verify.cpp
  main.cpp)
target_compile_options(ApproxVerifierMain PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(ApproxVerifierMain PUBLIC ApproxRuntime PRIVATE CLI11::CLI11)
