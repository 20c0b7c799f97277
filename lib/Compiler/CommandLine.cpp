#include "CommandLine.h"

#include "Build.h"
#include "Declarations.h"
#include "Methods.h"
#include "Passes.h"
#include "Solver.h"
#include "approx/Conversion/Passes.h"
#include "support/Notices.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>

#include <csignal>
#include <mutex>

using namespace llvm;

namespace approx {
namespace {

std::string stemOf(StringRef path) {
  path.consume_back(".gz");
  return sys::path::stem(path).str();
}

std::string defaultOutput(const CompileOptions &options) {
  const std::string model = stemOf(options.inputs.front());
  if (options.emit == Emit::Library)
    return "lib" + (options.name.empty() ? model : options.name) +
           (options.freestanding ? ".a" : ".so");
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

void addTargetOptions(CLI::App &app, CompileOptions &options) {
  using Names = std::vector<std::string>;
  app.add_option_function<Names>(
         "--methods",
         [&options](const Names &names) {
           for (const std::string &name : names)
             options.methods.push_back(methodsByName().at(name));
         },
         "Build only bounds, with only these methods (default: all, or crown if freestanding)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(methodsByName()));
  app.add_option_function<Names>(
         "--devices",
         [&options](const Names &names) {
           if (!is_contained(names, "cpu"))
             throw CLI::ValidationError("--devices", "needs cpu, on which every analysis relies");
           options.forCuda = is_contained(names, "cuda");
         },
         "With cpu alone, leave out the CUDA source (default: cpu,cuda)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--target", options.target,
                 "The system, such as aarch64-linux-gnu or thumbv7em-none-eabihf (default: that of "
                 "the processor)")
      ->check([](const std::string &triple) { return triple.empty() ? "needs a triple" : ""; });
  app.add_option("--cpu", options.cpu,
                 "The processor, such as x86-64-v3 (default: this one, or any of the --target)");
  app.add_flag("--freestanding", options.freestanding,
               "Write a library of bounds that needs no C library, heap or threads");
}

void addOptions(CLI::App &app, CompileOptions &options, std::vector<std::string> &subtracted) {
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
  addTargetOptions(app, options);
  addImportOptions(app, options.import);
  app.add_flag("!--no-fuse", options.fuse, "Keep each step in a kernel of its own");
  CLI::Option *cache = app.add_flag_callback(
      "--cache", [&options] { options.cache = Caching::Output; },
      "Reuse a verifier that was compiled before, or keep this one");
  app.add_flag_callback(
         "--no-cache", [&options] { options.cache = Caching::None; },
         "Neither reuse nor keep the code for this network's structure")
      ->excludes(cache);
  app.add_option("--vnnlib", options.vnnlib,
                 "Compile the networks, hidden values and sizes that this file declares. "
                 "Give each model as NAME=MODEL.onnx")
      ->check([](const std::string &path) { return path.empty() ? "needs a file" : ""; });
  app.add_option("--minus", subtracted,
                 "Verify the difference from this model, which has the same inputs. Several are "
                 "chained")
      ->allow_extra_args(false)
      ->excludes("--vnnlib");
  app.add_option("--depfile", options.depfile, "Also list the files read there, for Make or Ninja");
  app.set_version_flag("--version", "approx-opt " APPROX_VERSION);
  app.add_flag_callback(
      "--notices", [] { throw CLI::CallForVersion(kApproxNotices, kSuccess); },
      "Print the notices of the libraries that a verifier contains");
  app.footer("To decide a VNN-LIB property in one step: approx-opt verify --help\n"
             "With a .mlir file and no --emit, runs passes as mlir-opt does: approx-opt - --help");
}

ExitStatus refuseIdleOptions(const CLI::App &app, const CompileOptions &options) {
  struct Rule {
    const char *option;
    bool hasEffect;
    const char *when;
  };
  const auto reaches = [&](Stage stage) {
    return options.emit != Emit::Mlir || options.stage >= stage;
  };
  const auto asksFor = [&](ArrayRef<StringRef> names) {
    return any_of(names, [&](StringRef name) { return is_contained(options.analyses, name); });
  };
  const bool imports = !resumesDump(options);
  for (const auto &[option, hasEffect, when] : {
           Rule{"--stage", options.emit == Emit::Mlir, "without --emit=mlir"},
           {"--name", options.emit == Emit::Library || !headerPath(options).empty(),
            "without --emit=library, or --emit=cuda and -o FILE"},
           {"--cpu", options.emit != Emit::Mlir, "with --emit=mlir"},
           {"--target", options.emit != Emit::Mlir && options.emit != Emit::Cuda,
            "with --emit=mlir or --emit=cuda"},
           {"--devices", options.emit != Emit::Mlir && options.emit != Emit::Cuda,
            "with --emit=mlir or --emit=cuda"},
           {"--methods", reaches(Stage::Approx), "before the stage approx"},
           {"--methods", options.analyses.empty() || is_contained(options.analyses, "bounds"),
            "without bounds among --analyses"},
           {"--methods", !asksFor({"radius", "verify", "probability"}),
            "with radius, verify or probability among --analyses, which need every method"},
           {"--no-cache", !options.freestanding, "with --freestanding, which uses no cache"},
           {"--analyses", reaches(Stage::Approx), "before the stage approx"},
           {"--no-fuse", reaches(Stage::Kernel), "before the stage kernel"},
           {"--output", imports, "on a .mlir file"},
           {"--input-shape", imports, "on a .mlir file"},
           {"--vnnlib", imports, "on a .mlir file"},
           {"--input", imports, "on a .mlir file"},
           {"--fix", imports, "on a .mlir file"},
           {"--minus", imports, "on a .mlir file"},
           {"--arithmetic", imports, "on a .mlir file"},
           {"--depfile", options.output != "-", "without -o FILE"},
           {"--cache", imports, "on a .mlir file"},
           {"--cache", options.emit == Emit::Verifier || options.emit == Emit::Module,
            "except on a verifier or a module"},
           {"--no-cache", isLinked(options), "except on a verifier, a library or a module"},
       })
    if (app.count(option) > 0 && !hasEffect)
      return complain(kBadInput, Twine(option) + " has no effect " + when + ". Leave it out");
  return kSuccess;
}

ExitStatus settleFreestanding(const CLI::App &app, CompileOptions &options) {
  if (options.emit != Emit::Library)
    return complain(kBadInput, "--freestanding makes a library. Add --emit=library");
  if (app.count("--devices") > 0 && options.forCuda)
    return complain(kBadInput, "--devices: a freestanding library has only the device cpu");
  if (any_of(options.analyses, [](StringRef name) { return name != "bounds"; }))
    return complain(kBadInput, "--analyses: a freestanding library has only the analysis bounds");
  if (options.methods.empty())
    options.methods = {methodsByName().at("crown")};
  return kSuccess;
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

void addImportOptions(CLI::App &app, ImportOptions &options) {
  const auto checkNamed = [](const std::string &name) {
    return name.empty() ? "needs a name" : "";
  };
  app.add_option("--input-shape", options.inputShape, "Fixes unknown sizes, as in 1,3,32,32")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--input", options.inputs,
                 "Start the graph at the value of this name, such as an embedding's output")
      ->check(checkNamed)
      ->allow_extra_args(false);
  app.add_option("--fix", options.fixed, "Make an input a constant, as in attention_mask=1,1,0")
      ->allow_extra_args(false);
  app.add_option("--output", options.output, "Cut the graph at the value of this name")
      ->check(checkNamed);
  addChoice<Arithmetic>(app, "--arithmetic", options.arithmetic,
                        {{"real", Arithmetic::Real}, {"deployed", Arithmetic::Deployed}},
                        "With deployed, bounds also cover the rounding of an inference engine "
                        "(default: real, unless a VNN-LIB file declares a float type)");
}

int runCommandLine(int argc, char **argv) {
  reportMachineFailures();
  for (auto *run : {runSolverCommand, runPasses})
    if (const std::optional<ExitStatus> status = run(argc, argv))
      return *status;
  CompileOptions options;
  CLI::App app("Compiles a neural network into its own verifier.", "approx-opt");
  std::vector<std::string> subtracted;
  addOptions(app, options, subtracted);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? kSuccess : kBadInput;
  }
  if (const ExitStatus status = options.vnnlib.empty()
                                    ? kSuccess
                                    : readDeclarations(options, app.count("--arithmetic") > 0))
    return status;
  if (options.output.empty())
    options.output = defaultOutput(options);
  if (options.name.empty())
    options.name = defaultName(options);
  if (const ExitStatus status = refuseIdleOptions(app, options))
    return status;
  if (const ExitStatus status = options.freestanding ? settleFreestanding(app, options) : kSuccess)
    return status;
  append_range(options.inputs, subtracted);
  options.import.subtracted = subtracted.size();
  return compile(options);
}

} // namespace approx
