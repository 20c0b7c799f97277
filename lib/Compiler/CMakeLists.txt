approx_add_library(ApproxCompiler CommandLine.cpp Compile.cpp
  LINK ApproxConversion ApproxImport ApproxNetTransforms ApproxPackage)
set_source_files_properties(CommandLine.cpp PROPERTIES
  COMPILE_DEFINITIONS APPROX_VERSION="${PROJECT_VERSION}")
