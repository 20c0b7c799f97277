#include "Passes.h"

#include "Build.h"
#include "approx/Support/File.h"

#include <mlir/Support/FileUtilities.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

using namespace llvm;

namespace approx {
namespace {

bool asksForPasses(ArrayRef<char *> words) {
  const auto anyWord = [&](function_ref<bool(StringRef)> test) { return any_of(words, test); };
  if (anyWord([](StringRef word) { return word.starts_with("--emit"); }))
    return false;
  return anyWord([](StringRef word) { return word.ends_with(".mlir") || word == "-"; }) &&
         !anyWord([](StringRef word) { return word.ends_with(".onnx") || word.ends_with(".gz"); });
}

/// MLIR's own driver would empty the output first, and delete it after a failure.
ExitStatus runIntoFile(const std::string &input, const std::string &output,
                       mlir::DialectRegistry &registry) {
  if (const ExitStatus status = guard({{"-o", output}}, input == "-" ? "/dev/stdin" : input))
    return status;
  std::string problem;
  std::unique_ptr<MemoryBuffer> source = mlir::openInputFile(input, &problem);
  if (!source)
    return complain(kBadInput, problem);
  std::string text;
  raw_string_ostream stream(text);
  if (failed(mlir::MlirOptMain(stream, std::move(source), registry,
                               mlir::MlirOptMainConfig::createFromCLOptions())))
    return kBadInput;
  Error error = writeFile(output, text);
  return error ? complain(kMachineFailed, toString(std::move(error))) : kSuccess;
}

} // namespace

std::optional<ExitStatus> runPasses(int argc, char **argv) {
  if (!asksForPasses(ArrayRef(argv, argc).drop_front()))
    return std::nullopt;
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  const auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv, "Approx's passes\n", registry);
  if (output != "-")
    return runIntoFile(input, output, registry);
  return failed(mlir::MlirOptMain(argc, argv, input, output, registry)) ? kBadInput : kSuccess;
}

} // namespace approx
