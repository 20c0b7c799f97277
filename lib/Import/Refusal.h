// How the importer gives up on a model. `importOnnx` turns every refusal into its error.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/FormatVariadic.h>

#include <stdexcept>
#include <string>

namespace approx::importer {

/// Holds the cause and the way out, as sentences. Whoever catches it adds the file and the node.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `{0}`, `{1}`... in `format` stand for the arguments.
template <typename... Arguments>
[[noreturn]] void refuse(const char *format, const Arguments &...arguments) {
  throw Refusal(llvm::formatv(format, arguments...).str());
}

constexpr const char *kDividesByZero =
    "It divides by zero. Check the model's constants, and export it again.";

/// A name from a model, in quotes, with nothing left that a terminal would act on.
std::string quote(llvm::StringRef name);
/// As `quote`, without the quotes.
std::string printable(llvm::StringRef name);
/// One word of a command that can be pasted into a shell.
std::string shellWord(llvm::StringRef word);
/// "[1, 3, 32]".
std::string describe(llvm::ArrayRef<int64_t> numbers);

// Limits on a model. docs/operators.md states them.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr int64_t kMostElements = 1 << 16;
#else
/// In one tensor, and in one layer's matrices or edges. An index therefore fits in 32 bits.
constexpr int64_t kMostElements = 1 << 28;
#endif
constexpr int64_t kMostAxes = 32;
constexpr int64_t kMostNodes = kMostElements >> 8;
constexpr int64_t kDeepestCall = 64;
constexpr int64_t kLongestRecipe = 1024;
constexpr int64_t kOldestOpset = 7;
constexpr int64_t kNewestOpset = 29;

} // namespace approx::importer
