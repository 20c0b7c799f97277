// Printing the functions of one kernel. They call the skeletons in Skeletons/.
#pragma once

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Target/CUDA/CUDA.h"
#include "approx/Target/Common/Program.h"

#include <llvm/Support/FormatVariadic.h>

namespace approx::cuda {

/// As in Skeletons/Query.cuh.
constexpr int32_t kThreads = APPROX_PHASE_THREADS;
constexpr int32_t kMostThreads = 512;
constexpr int32_t kWarp = 32;

/// One block can play this many in less time than a few launches take.
constexpr int64_t kFewBlocks = 8;

/// The fields of `approx_cuda_step` with the same names.
struct Blocks {
  int64_t blocks = 1;
  int32_t threads = kThreads;
  int64_t queries = 1;
  bool shares = false;
  bool isHeavy = false; ///< Whether even a few such blocks are too much work for one.
};

constexpr Blocks kOneThread{.threads = 1};
/// As a phase it has fewer threads.
constexpr Blocks kOneBlock{.threads = kMostThreads};

/// Whom a function's blocks serve.
enum class Serves {
  RunningQuery, ///< One `query` each, unless that has failed.
  AnyQuery,
  Tile ///< Several queries, which the function finds itself.
};

/// A number in the table that a function is launched with.
struct TableEntry {
  enum class Kind {
    Number,      ///< `value` itself.
    FieldOffset, ///< `value` is the place of an offset in the kernel's signature.
    Table,       ///< `value` is the place of a table in the kernel's signature.
    // `value` is the place of a buffer in the kernel's signature.
    Offset,
    Slot,
    LiveSlots,
  };

  Kind kind;
  int64_t value;
  mlir::Type element{}; ///< This and `stride` say in what form a table is read.
  int64_t stride = 0;
};

template <typename... Parts>
std::string text(const char *format, const Parts &...parts) {
  return llvm::formatv(/*Validate=*/false, format, parts...).str();
}

/// The C++ type of a number, or nothing if bodies have no such type.
llvm::StringRef spell(mlir::Type type);

/// The functions that one kernel launches in turn, and the table that they share. Whatever depends
/// on sizes, or on where buffers and constants lie, is in the table. So like layers give one text.
class Kernel {
public:
  struct Part {
    std::string name;
    Blocks blocks;
    Serves serves;
    std::string body;
  };

  Kernel(std::string name, const KernelSignature &signature, Stride stride, ConstantPool &constants)
      : stride(stride), constants(constants), name(std::move(name)), signature(signature) {}

  /// Begins a function, where `launch`, `step` and `block` are declared. `suffix` ends its name.
  void begin(llvm::StringRef suffix, Blocks blocks, Serves serves = Serves::RunningQuery);

  /// Adds a line, indented to suit the braces so far. In `format`, `{{` is an opening brace.
  template <typename... Parts>
  void line(const char *format, const Parts &...parts) {
    addLine(text(format, parts...));
  }

  // Each of these gives an expression.
  std::string bind(TableEntry::Kind kind, int64_t value = 0);
  std::string bind(TableEntry::Kind kind, mlir::Value buffer);
  std::string number(int64_t value); ///< An int.
  std::string shape(Shape shape);
  std::string constant(int64_t offset, llvm::StringRef type);
  std::string weights(mlir::ElementsAttr values, mlir::Type element, int64_t padded);
  std::string order(mlir::ElementsAttr order, Shape shape, int64_t padded);
  std::string edges(net::TermAttr term, int64_t sites);
  std::string liveSlots(mlir::Value buffer);
  std::string offsetOf(mlir::Operation *access);
  static std::string buffer(const kernel::Field &field);
  /// Where the query's numbers in the field begin.
  static std::string numbers(const kernel::Field &field);

  /// Names a plane or rows. The first call in a function declares it, so make that one early.
  std::string use(mlir::Value buffer);
  /// The first use of rows that this same function gives their place in the arena.
  std::string useUnplaced(mlir::Value rows) { return declare(rows, false); }

  Stride stride;
  ConstantPool &constants;
  llvm::SmallVector<Part, 0> parts;
  llvm::SmallVector<TableEntry, 0> table;

private:
  void addLine(llvm::StringRef line);
  std::string declare(mlir::Value buffer, bool isPlaced);

  std::string name;
  const KernelSignature &signature;
  llvm::DenseMap<mlir::Value, std::string> declared;
  int depth = 0;
};

/// `hasBatches` says that the program makes no rows, so that queries come by the thousand. If
/// `listsFrom` is not null, the loop copies those rows' lists in place of a kernel before it.
mlir::LogicalResult printLoop(Kernel &k, kernel::Loop loop, bool hasBatches, mlir::Value listsFrom);
/// Prints any kernel but a loop or a repeat.
void printBookkeeping(Kernel &k, mlir::Operation *op);

/// Prints a body, where `query` and `neuron` are declared, and `sums` if it has any. Its scans
/// visit the rows in `span`.
mlir::LogicalResult printBody(Kernel &k, kernel::Loop loop);

/// An `arith` or `math` op as an expression. Nothing if CUDA cannot compute it exactly.
std::optional<std::string> spellScalar(mlir::Operation *op, llvm::ArrayRef<std::string> operands);

} // namespace approx::cuda
