// The files that Embedded.s puts inside the compiler.
#pragma once

#include <llvm/ADT/StringRef.h>

#define APPROX_EMBEDDED(function, symbol)                                                          \
  extern "C" const char symbol##Begin[], symbol##End[];                                            \
  inline llvm::StringRef function() { return {symbol##Begin, size_t(symbol##End - symbol##Begin)}; }

namespace approx::embedded {

/// The runtime, the command line and the C++ library, as one object file.
APPROX_EMBEDDED(runner, approxRunner)
/// The same without the command line. Only the C API's symbols are global.
APPROX_EMBEDDED(libraryRuntime, approxLibraryRuntime)
/// approx/cxx.h and approx/cuda.h, each with all that it includes.
APPROX_EMBEDDED(apiHeader, approxApiHeader)
APPROX_EMBEDDED(cudaHeader, approxCudaHeader)
/// approx/launches.h.
APPROX_EMBEDDED(cudaLaunches, approxCudaLaunches)
/// The files in Templates.
APPROX_EMBEDDED(cudaRecords, approxCudaRecords)
APPROX_EMBEDDED(cudaEntries, approxCudaEntries)

} // namespace approx::embedded
