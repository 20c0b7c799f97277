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
/// The hash of each source file of those two.
APPROX_EMBEDDED(runtimeStamp, approxRuntimeStamp)
/// runtime/src/freestanding as bitcode.
APPROX_EMBEDDED(freestandingX86, approxFreestandingX86)
APPROX_EMBEDDED(freestandingAArch64, approxFreestandingAArch64)
APPROX_EMBEDDED(freestandingThumb, approxFreestandingThumb)
/// approx/cxx.h, approx/cuda.h and approx/freestanding.h, each with all that it includes.
APPROX_EMBEDDED(apiHeader, approxApiHeader)
APPROX_EMBEDDED(cudaHeader, approxCudaHeader)
APPROX_EMBEDDED(freestandingHeader, approxFreestandingHeader)
/// approx/launches.h.
APPROX_EMBEDDED(cudaLaunches, approxCudaLaunches)
/// The files in Templates.
APPROX_EMBEDDED(cudaRecords, approxCudaRecords)
APPROX_EMBEDDED(cudaEntries, approxCudaEntries)

} // namespace approx::embedded
