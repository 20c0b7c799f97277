approx_add_library(ApproxCompiler Cache.cpp CommandLine.cpp Compile.cpp Solver.cpp
  LINK ApproxConversion ApproxImport ApproxNetTransforms ApproxPackage)
set_source_files_properties(CommandLine.cpp PROPERTIES
  COMPILE_DEFINITIONS APPROX_VERSION="${PROJECT_VERSION}")
