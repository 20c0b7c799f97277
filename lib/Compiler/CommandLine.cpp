#include "approx/Compiler/Compiler.h"

#include "approx/Conversion/Passes.h"

#include <CLI/CLI.hpp>
#include <llvm/Support/Path.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

using namespace llvm;

namespace approx {
namespace {

/// Whether the command runs single passes on IR, as mlir-opt does.
bool runsPasses(ArrayRef<char *> words) {
  const auto anyWord = [&](function_ref<bool(StringRef)> test) { return any_of(words, test); };
  if (anyWord([](StringRef word) { return word.starts_with("--emit"); }))
    return false;
  return anyWord([](StringRef word) { return word.ends_with(".mlir") || word == "-"; }) &&
         !anyWord([](StringRef word) { return word.ends_with(".onnx") || word.ends_with(".gz"); });
}

std::string defaultOutput(const CompileOptions &options) {
  if (options.emit != Emit::Verifier)
    return "-";
  StringRef name = sys::path::filename(options.inputs.front());
  name.consume_back(".gz");
  return (sys::path::stem(name) + "-verify").str();
}

template <typename Enum>
void addChoice(CLI::App &app, const std::string &flag, Enum &target,
               const std::map<std::string, Enum> &choices, const std::string &help) {
  app.add_option_function<std::string>(
         flag, [&target, choices](const std::string &name) { target = choices.at(name); }, help)
      ->check(CLI::IsMember(choices));
}

void addOptions(CLI::App &app, CompileOptions &options) {
  app.add_option("models", options.inputs, "ONNX files. Several are chained, output to input")
      ->required();
  app.add_option("-o", options.output,
                 "Where to write (default: ./MODEL-verify, or standard output)");
  addChoice<Emit>(app, "--emit", options.emit,
                  {{"verifier", Emit::Verifier},
                   {"mlir", Emit::Mlir},
                   {"llvm", Emit::Llvm},
                   {"cuda", Emit::Cuda}},
                  "What to write (default: verifier)");
  addChoice<Stage>(app, "--stage", options.stage,
                   {{"import", Stage::Import},
                    {"net", Stage::Net},
                    {"approx", Stage::Approx},
                    {"kernel", Stage::Kernel}},
                   "Where --emit=mlir stops (default: kernel)");
  const SmallVector<std::string> analyses = analysisNames();
  app.add_option("--analyses", options.analyses, "Build only these (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector(analyses.begin(), analyses.end())));
  app.add_option("--cpu", options.cpu, "The processor, such as x86-64-v3 (default: this one)");
  app.add_option("--input-shape", options.import.inputShape, "Fixes unknown sizes, as in 1,3,32,32")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--output", options.import.output, "Cut the graph at the value of this name");
  app.add_flag("!--no-fuse", options.fuse, "Keep each step in a kernel of its own");
  app.set_version_flag("--version", "approx-opt " APPROX_VERSION);
  app.footer("With a .mlir file and no --emit, runs passes as mlir-opt does: approx-opt - --help");
}

} // namespace

int runCommandLine(int argc, char **argv) {
  if (runsPasses(ArrayRef(argv, argc).drop_front())) {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    registerPasses();
    return failed(mlir::MlirOptMain(argc, argv, "Approx's passes\n", registry)) ? kBadInput
                                                                                : kSuccess;
  }
  CompileOptions options;
  CLI::App app("Compiles a neural network into its own verifier.", "approx-opt");
  addOptions(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? kSuccess : kBadInput;
  }
  if (options.output.empty())
    options.output = defaultOutput(options);
  return compile(options);
}

} // namespace approx
