#include "Solver.h"

#include "Build.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Errno.h>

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
      {"--onnx-element-types", "real"},
      {"--onnx-operators", join(supportedOperators(), "\n")},
      {"--vnnlib-versions", "1.0\n2.0"},
      {"--hidden-node-theories", "NH"},
      {"--multiple-input-output-theories", "SIO\nMIO"},
      {"--multiple-network-theories", "SNET"},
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
  std::string property;
  std::vector<std::string> networks;
  std::optional<double> timeout;
  std::optional<std::string> result;
  bool onlyPrepares = false;
  CompileOptions options;
};

void addOptions(CLI::App &app, Query &query) {
  app.add_option("query", query.property, "A VNN-LIB file")->required();
  app.add_option("--network", query.networks, "NAME=MODEL.onnx, or just MODEL.onnx")
      ->required()
      ->allow_extra_args(false);
  app.add_option("--timeout", query.timeout, "Seconds. Compiling counts, but is not cut short")
      ->check(CLI::Range(0.0, 1e9));
  app.add_option("--result", query.result, "Write the verdict there, as VNN-COMP asks");
  app.add_flag("--prepare", query.onlyPrepares, "Only compile the model, for later queries")
      ->excludes("--timeout", "--result");
  app.add_option("--input-shape", query.options.import.inputShape, "Fixes unknown sizes")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--output", query.options.import.output,
                 "Cut the graph at the value of this name");
  app.allow_extras();
  app.footer("Options after the query, such as --json and --require, go to the verifier.");
}

/// A path may have an equals sign too, but not after something that could be a name.
std::pair<StringRef, StringRef> nameAndPath(StringRef network) {
  const auto [name, path] = network.split('=');
  const bool isName = all_of(name, [](char letter) { return isAlnum(letter) || letter == '_'; });
  return isName && !path.empty() ? std::pair(name, path) : std::pair(StringRef(""), network);
}

/// Replaces this process. It runs the very bytes that were checked, and needs no file to hold them.
ExitStatus execute(StringRef program, std::vector<std::string> words) {
  const int file = memfd_create("approx-verifier", MFD_CLOEXEC);
  for (ssize_t count = 0; !program.empty(); program = program.drop_front(count))
    if (count = file < 0 ? -1 : write(file, program.data(), program.size()); count < 0)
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
  if (query.networks.size() > 1)
    return complain(kBadInput, "--network: several networks (the theory MNET) are not supported. "
                               "Join them in one model");
  const auto [name, path] = nameAndPath(query.networks.front());
  query.options.inputs = {path.str()};
  query.options.analyses = {"verify"};
  query.options.cache = Caching::Output;
  if (query.onlyPrepares)
    return app.remaining().empty()
               ? build(query.options, {}, notePrepared)
               : complain(kBadInput,
                          app.remaining().front() + " has no effect with --prepare. Leave it out");

  std::vector<std::string> words{"approx-opt", "verify", query.property, "--network", name.str()};
  append_range(words, app.remaining());
  SmallVector<Output> outputs;
  if (query.result) {
    outputs.push_back({"--result", *query.result});
    words.insert(words.end(), {"--result", *query.result});
  }
  if (const ExitStatus status = guard(outputs, query.property))
    return status;
  return build(query.options, outputs, [&](Product verifier) {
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
