#include "approx/Compiler/Compiler.h"

#include "Solver.h"
#include "approx/Conversion/Passes.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

#include <csignal>
#include <mutex>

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

std::string stemOf(StringRef path) {
  path.consume_back(".gz");
  return sys::path::stem(path).str();
}

std::string defaultOutput(const CompileOptions &options) {
  const std::string model = stemOf(options.inputs.front());
  if (options.emit == Emit::Library)
    return "lib" + (options.name.empty() ? model : options.name) + ".so";
  if (options.emit == Emit::Module)
    return model + ".so";
  return options.emit == Emit::Verifier ? model + "-verify" : "-";
}

/// The output's name, made into an identifier.
std::string defaultName(const CompileOptions &options) {
  StringRef stem = sys::path::filename(options.output).split('.').first;
  if (options.emit == Emit::Library)
    stem.consume_front("lib");
  std::string name = stem.str();
  std::ranges::replace_if(name, std::not_fn(isAlnum), '_');
  return name.empty() || !isAlpha(name.front()) ? "model" + name : name;
}

std::string checkName(const std::string &name) {
  const auto isAllowed = [](char letter) { return isAlnum(letter) || letter == '_'; };
  return !name.empty() && isAlpha(name.front()) && all_of(name, isAllowed)
             ? ""
             : "must be a letter, then letters, digits and underscores";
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
                 "Where to write (default: ./MODEL-verify, ./libMODEL.so or standard output). "
                 "A library whose name ends in .a is static");
  app.add_option("--name", options.name,
                 "What the symbols of a library or of CUDA source begin with (default: from -o)")
      ->check(checkName);
  addChoice<Emit>(app, "--emit", options.emit,
                  {{"verifier", Emit::Verifier},
                   {"mlir", Emit::Mlir},
                   {"llvm", Emit::Llvm},
                   {"cuda", Emit::Cuda},
                   {"library", Emit::Library},
                   {"module", Emit::Module}},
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
  app.footer("To decide a VNN-LIB property in one step: approx-opt verify --help\n"
             "With a .mlir file and no --emit, runs passes as mlir-opt does: approx-opt - --help");
}

/// LLVM cannot unwind, and any thread may fail, so this ends the process. It must not allocate.
[[noreturn]] void giveUp(const char *reason) {
  static std::mutex onlyOnce;
  onlyOnce.lock();
  std::fprintf(stderr, "approx-opt: error: %s\n", reason);
  sys::RunInterruptHandlers(); // Removes unfinished files.
  std::_Exit(kMachineFailed);
}

[[noreturn]] void outOfMemory() {
  giveUp("out of memory. Try fewer --analyses, or allow the process more");
}

void reportMachineFailures() {
  // A closed pipe or a limit on a file's size is then a failed write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler(outOfMemory);
  install_bad_alloc_error_handler([](void *, const char *, bool) { outOfMemory(); });
  // Among these is a thread that cannot start.
  install_fatal_error_handler([](void *, const char *reason, bool) { giveUp(reason); });
}

} // namespace

int runCommandLine(int argc, char **argv) {
  if (const std::optional<ExitStatus> status = runSolverCommand(argc, argv))
    return *status;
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
  if (options.name.empty())
    options.name = defaultName(options);
  reportMachineFailures();
  return compile(options);
}

} // namespace approx
