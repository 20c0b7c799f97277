// Any file must give either a valid module or an error. docs/operators.md shows how to run this.
#include "approx/Import/Import.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <mlir/IR/Verifier.h>

// MLIR's library is not instrumented, so it would never unpoison what LLVM's inline allocators
// poison here.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char *__asan_default_options() { return "allow_user_poisoning=0"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int descriptor = -1;
  llvm::SmallString<128> path;
  if (llvm::sys::fs::createTemporaryFile("import-fuzzer", "onnx", descriptor, path))
    llvm::report_fatal_error("cannot create a temporary file");
  const llvm::FileRemover remover(path);
  llvm::raw_fd_ostream(descriptor, true) << llvm::toStringRef(llvm::ArrayRef(data, size));

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  auto module = approx::importOnnx(context, {path.str().str()}, {});
  if (!module)
    llvm::consumeError(module.takeError());
  else if (mlir::failed(mlir::verify(**module)))
    llvm::report_fatal_error("the importer made an invalid module");
  return 0;
}
