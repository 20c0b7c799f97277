#include "Solver.h"

#include "Build.h"
#include "CommandLine.h"
#include "Declarations.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <chrono>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace approx {
namespace {

ExitStatus runSupports(ArrayRef<char *> words) {
  const auto [oldest, newest] = supportedOpsets();
  const std::map<StringRef, std::string> capabilities{
      {"--onnx-opset-versions", itostr(oldest) + "\n" + itostr(newest)},
      {"--onnx-element-types", "real\nfloat16\nbfloat16\nfloat32\nfloat64"},
      {"--onnx-operators", join(supportedOperators(), "\n")},
      {"--vnnlib-versions", "1.0\n2.0"},
      {"--hidden-node-theories", "NH\nH"},
      {"--multiple-input-output-theories", "SIO\nMIO"},
      {"--multiple-network-theories", "SNET\nMENET\nMINET\nMNET"},
      {"--multiple-node-comparison-theories", "SNC\nMNC"},
      {"--arithmetic-complexity-theories", "BND\nOUTC\nLIN\nPOLY"},
      {"--optimised-disjunctive-reasoning", "true"},
      {"--serialise-assignments", "false"}};
  const auto found = words.size() == 1 ? capabilities.find(words.front()) : capabilities.end();
  if (found == capabilities.end())
    return complain(kBadInput,
                    "supports takes one of:\n  " + join(make_first_range(capabilities), "\n  "));
  outs() << found->second << "\n";
  return kSuccess;
}

struct Query {
  std::optional<double> timeout;
  std::optional<std::string> result;
  bool onlyPrepares = false;
  CompileOptions options;
};

void addOptions(CLI::App &app, Query &query) {
  app.add_option("query", query.options.vnnlib, "A VNN-LIB file")->required();
  app.add_option("--network", query.options.inputs,
                 "NAME=MODEL.onnx for each network, or just MODEL.onnx if there is one")
      ->required()
      ->allow_extra_args(false);
  app.add_option("--timeout", query.timeout, "Seconds. Compiling counts, but is not cut short")
      ->check(CLI::Range(0.0, 1e9));
  app.add_option("--result", query.result, "Write the verdict there, as VNN-COMP asks");
  app.add_flag("--prepare", query.onlyPrepares, "Only compile the model, for later queries")
      ->excludes("--timeout", "--result");
  addImportOptions(app, query.options.import);
  app.allow_extras();
  app.footer("Options after the query, such as --json and --require, go to the verifier.");
}

/// A file in memory. Negative, with `errno` set, if that fails.
int fileWith(StringRef contents, const char *name, unsigned flags) {
  const int file = memfd_create(name, flags);
  for (ssize_t count = 0; file >= 0 && !contents.empty(); contents = contents.drop_front(count))
    if (count = write(file, contents.data(), contents.size()); count < 0)
      return -1;
  return file;
}

/// Replaces this process. It runs the very bytes that were checked, and needs no file to hold them.
ExitStatus execute(StringRef program, std::vector<std::string> words) {
  const int file = fileWith(program, "approx-verifier", MFD_CLOEXEC);
  if (file < 0)
    return complain(kMachineFailed, "cannot load the verifier: " + sys::StrError());
  auto pointers = map_to_vector(words, [](std::string &word) { return word.data(); });
  pointers.push_back(nullptr);
  fexecve(file, pointers.data(), environ);
  return complain(kMachineFailed, "cannot run the verifier: " + sys::StrError());
}

ExitStatus notePrepared(Product verifier) {
  if (!verifier.isCached)
    errs() << "approx-opt: note: the cache cannot keep this verifier, so each query will compile "
              "it again. Set XDG_CACHE_HOME to the full path of a folder that has room\n";
  return kSuccess;
}

ExitStatus runVerify(int argc, char **argv) {
  const auto began = std::chrono::steady_clock::now();
  Query query;
  CLI::App app("Decides a VNN-LIB property, and keeps the model's verifier.", "approx-opt verify");
  addOptions(app, query);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? kSuccess : kBadInput;
  }
  CompileOptions &options = query.options;
  std::optional<std::string> piped;
  // A lone model can be prepared before its properties are written.
  if (query.onlyPrepares && options.inputs.size() == 1 && !sys::fs::exists(options.vnnlib))
    options.inputs = {nameAndPath(options.inputs.front()).second.str()};
  else if (const ExitStatus status =
               readDeclarations(options, app.count("--arithmetic") > 0, &piped))
    return status;
  options.analyses = {"verify"};
  options.cache = Caching::Output;
  if (query.onlyPrepares)
    return app.remaining().empty()
               ? build(options, {}, notePrepared)
               : complain(kBadInput,
                          app.remaining().front() + " has no effect with --prepare. Leave it out");

  const int copy = piped ? fileWith(*piped, "approx-property", 0) : 0;
  if (copy < 0)
    return complain(kMachineFailed, "cannot keep the property: " + sys::StrError());
  const std::string property = piped ? "/dev/fd/" + itostr(copy) : options.vnnlib;
  std::vector<std::string> words{"approx-opt", "verify", property, "--network", ""};
  append_range(words, app.remaining());
  SmallVector<Output> outputs;
  if (query.result) {
    outputs.push_back({"--result", *query.result});
    words.insert(words.end(), {"--result", *query.result});
  }
  return build(options, outputs, [&](Product verifier) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
    if (query.timeout)
      words.push_back("--timeout=" + std::to_string(std::max(*query.timeout - spent.count(), 0.0)));
    return execute(verifier.contents, words);
  });
}

} // namespace

std::optional<ExitStatus> runSolverCommand(int argc, char **argv) {
  const StringRef command = argc > 1 ? argv[1] : "";
  if (command == "verify")
    return runVerify(argc - 1, argv + 1);
  if (command == "supports")
    return runSupports(ArrayRef(argv, argc).drop_front(2));
  if (command != "--name" || argc > 2)
    return std::nullopt;
  outs() << "Approx\n";
  return kSuccess;
}

} // namespace approx
