// The functions that all of a module's programs share.
#pragma once

#include "Kernel.h"

#include <map>

namespace approx::cuda {

/// How a program's kernels are scheduled.
enum class Schedule {
  Batches, ///< It makes no rows, so queries come by the thousand and every step is a launch.
  Narrow,  ///< Its layers are so small that a block of `kThreads` can sort its rows.
  Wide
};

class Library {
public:
  /// The steps lack their table, and a phase lacks its number.
  struct Launches {
    llvm::SmallVector<approx_cuda_step, 0> steps;
    llvm::SmallVector<TableEntry, 0> table;
  };

  Library(Code &code, Stride stride, ConstantPool &constants)
      : stride(stride), constants(constants), code(code) {}

  /// Null after a diagnostic. `listsFrom` is as for `printLoop`, and is in the signature.
  const Launches *launchesOf(mlir::Operation *op, const KernelSignature &signature,
                             Schedule schedule, mlir::Value listsFrom);

  Launches keep(const Kernel &k, Schedule schedule);

  /// The kernel that runs these functions as phases, numbered in this order.
  int64_t kernelForPhases(llvm::ArrayRef<int64_t> phases);

  Stride stride;
  ConstantPool &constants;

private:
  /// Kernels with other weights can still come out as the same text.
  int64_t add(llvm::StringRef name, llvm::StringRef before, llvm::StringRef after, bool isKernel);
  int64_t kernelFor(const Kernel::Part &part);
  int64_t phaseFor(const Kernel::Part &part);

  Code &code;
  std::map<std::pair<llvm::SmallVector<uintptr_t, 0>, Schedule>, Launches> known;
  llvm::StringMap<int64_t> byText;
  llvm::StringMap<int64_t> namesakes;
};

} // namespace approx::cuda
