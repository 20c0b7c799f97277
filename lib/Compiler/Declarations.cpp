#include "Declarations.h"

#include "formats/vnnlib/Header.h"
#include "support/Memory.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

using namespace llvm;

namespace approx {
namespace {

namespace vnnlib = runtime::vnnlib;
using runtime::badInput;
using runtime::excerpt;

DeclaredNetwork forImporter(const vnnlib::DeclaredNetwork &declared) {
  DeclaredNetwork network;
  network.name = declared.name.text;
  network.equalTo = declared.equalTo;
  for (const auto &[name, role, shape, value, format] : declared.tensors)
    (role == vnnlib::Role::Input    ? network.inputs
     : role == vnnlib::Role::Hidden ? network.hidden
                                    : network.outputs)
        .push_back({std::string(name.text), shape, value});
  return network;
}

/// The paths by the names of their networks.
using Paths = std::map<std::string, std::string>;

Paths pathsByName(ArrayRef<std::string> words, ArrayRef<DeclaredNetwork> networks) {
  const auto names = map_to_vector(networks, [](const auto &network) { return network.name; });
  const std::string declared = runtime::concat(
      "declares the network", names.size() > 1 ? "s " : " ", join(map_range(names, excerpt), ", "));
  const bool hasOneModel =
      all_of(drop_begin(networks), [](const DeclaredNetwork &one) { return !one.equalTo.empty(); });
  Paths paths;
  for (const std::string &word : words) {
    const auto [given, path] = nameAndPath(word, networks);
    if (given.empty() && (!hasOneModel || words.size() > 1))
      throw badInput(declared, ". Give each model as NAME=MODEL.onnx, and not as ", excerpt(word));
    const std::string name = given.empty() ? names.front() : given.str();
    if (!is_contained(names, name))
      throw badInput(declared, ", and a model is given for ", excerpt(name),
                     ". Give it under the declared name");
    if (!paths.emplace(name, path).second)
      throw badInput("its network ", excerpt(name), " is given two models. Leave one out");
  }
  return paths;
}

/// Gives the models' paths, in the order of their networks.
std::vector<std::string> assignModels(ArrayRef<std::string> words,
                                      MutableArrayRef<DeclaredNetwork> networks) {
  if (networks.empty() && words.size() > 1)
    throw badInput("declares no network, so it is about one model, and ", words.size(),
                   " are given. A file of version 2.0 can declare several");
  if (networks.empty())
    return {nameAndPath(words.front()).second.str()};
  const Paths paths = pathsByName(words, networks);
  std::map<std::string, size_t> modelOf;
  std::vector<std::string> models;
  for (DeclaredNetwork &network : networks) {
    const auto path = paths.find(network.name);
    if (path == paths.end() && network.equalTo.empty())
      throw badInput("its network ", excerpt(network.name), " has no model. Give one as ",
                     network.name, "=MODEL.onnx");
    network.model = path == paths.end() ? modelOf.at(network.equalTo) : models.size();
    modelOf[network.name] = network.model;
    if (path != paths.end())
      models.push_back(path->second);
  }
  return models;
}

} // namespace

std::pair<StringRef, StringRef> nameAndPath(StringRef word, ArrayRef<DeclaredNetwork> networks) {
  const auto [name, path] = word.split('=');
  const bool isName =
      all_of(name, [](char letter) { return isAlnum(letter) || letter == '_'; }) ||
      any_of(networks, [&](const DeclaredNetwork &network) { return network.name == name; });
  return isName && !path.empty() ? std::pair(name, path) : std::pair(StringRef(""), word);
}

ExitStatus readDeclarations(CompileOptions &options, bool hasArithmetic,
                            std::optional<std::string> *piped) try {
  runtime::Allowance allowance(runtime::usableMemory(), 0);
  const runtime::Bytes bytes = runtime::readFile(options.vnnlib, allowance);
  if (piped && !sys::fs::is_regular_file(options.vnnlib))
    piped->emplace(bytes.view);
  vnnlib::Lexer lexer(bytes.view, allowance);
  const vnnlib::Header header = vnnlib::readHeader(lexer, allowance);
  if (const vnnlib::DeclaredTensor *tensor = header.firstFloat()) {
    if (hasArithmetic && options.import.arithmetic == Arithmetic::Real)
      throw badInput("declares ", tensor->format->name, ", so it needs --arithmetic=deployed. ",
                     "For a proof about real numbers, declare its variables real");
    options.import.arithmetic = Arithmetic::Deployed;
  }
  for (const vnnlib::DeclaredNetwork &network : header.networks)
    options.networks.push_back(forImporter(network));
  options.inputs = assignModels(options.inputs, options.networks);
  return kSuccess;
} catch (const runtime::Error &error) {
  return complain(error.status == APPROX_BAD_INPUT ? kBadInput : kMachineFailed,
                  runtime::printable(options.vnnlib) + ": " + error.what());
}

} // namespace approx
