approx_add_library(ApproxCompiler CacheKey.cpp CommandLine.cpp Compile.cpp Declarations.cpp
  Methods.cpp Passes.cpp Solver.cpp
  LINK ApproxConversion ApproxImport ApproxNetTransforms ApproxPackage)
approx_use_runtime(ApproxCompiler CommandLine.cpp Compile.cpp Declarations.cpp Methods.cpp)
set_source_files_properties(CommandLine.cpp PROPERTIES
  COMPILE_DEFINITIONS APPROX_VERSION="${PROJECT_VERSION}")
