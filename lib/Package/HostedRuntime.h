// What a verifier or a hosted library is linked with.
#pragma once

#include "approx/Target/CPU/Machine.h"

#include <llvm/Support/MemoryBuffer.h>

namespace approx {

/// That of this architecture is inside the compiler. Another's is in lib/approx/TRIPLE, beside the
/// compiler's folder, where tools/cross-runtime puts it.
struct HostedRuntime {
  static llvm::Expected<HostedRuntime> of(const cpu::Machine &machine);

  /// As `embedded::runner` and `embedded::libraryRuntime`.
  std::unique_ptr<llvm::MemoryBuffer> runner, library;
  /// The paths of the shared libraries to link against.
  std::string libc, libm, libgcc, loader;
  /// Where the loader is when the output runs.
  std::string interpreter;
};

} // namespace approx
