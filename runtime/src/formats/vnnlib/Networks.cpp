#include "formats/vnnlib/Networks.h"

#include "formats/Array.h"

#include <algorithm>
#include <utility>

namespace approx::runtime::vnnlib {
namespace {

/// A compiled tensor, and where it begins in the flat inputs or outputs.
struct Placed {
  const Tensor *tensor;
  int64_t first;
};

/// A lone network is compiled with no name, so that it suits a file that calls it anything.
std::string_view compiledName(std::span<const DeclaredNetwork> all, const DeclaredNetwork &one) {
  return all.size() > 1 ? one.name.text : "";
}

/// Like "f, g equal to f". Empty for a network with no name.
void addToList(std::string &list, std::string_view name, std::string_view equalTo) {
  list += concat(list.empty() ? "" : ", ", name, equalTo.empty() ? "" : " equal to ", equalTo);
}

class Placer {
public:
  Placer(std::span<const DeclaredNetwork> networks, const Description &model, std::string_view path)
      : networks(networks), model(model), path(path) {}

  std::vector<Variable> placeAll() {
    checkNames();
    for (const DeclaredNetwork &network : networks)
      place(network);
    return std::move(variables);
  }

private:
  std::string command() const {
    std::string text = "approx-opt ";
    for (const DeclaredNetwork &network : networks)
      if (network.equalTo.empty())
        text += concat(network.name.text, "=MODEL.onnx ");
    return concat(text, "--vnnlib=\"", printable(path), '"');
  }

  template <typename... Parts>
  Error mismatch(const Token &name, const Parts &...parts) const {
    return name.error(parts..., ". Check that the property is meant for this model, and compile ",
                      "for it: ", command());
  }

  void checkNames() const {
    std::string declared;
    for (const DeclaredNetwork &network : networks)
      addToList(declared, compiledName(networks, network), network.equalTo);
    std::string compiled;
    std::string_view last;
    for (const Tensor &input : model.inputs)
      if (std::exchange(last, input.network) != input.network)
        addToList(compiled, input.network, input.original);
    const auto spelt = [](const std::string &list) {
      return list.empty() ? "one network" : "the networks " + excerpt(list);
    };
    if (declared != compiled)
      throw networks.back().name.error("the file declares ", spelt(declared),
                                       ", and this verifier has ", spelt(compiled),
                                       ". Compile for the file: ", command());
  }

  std::vector<Placed> tensorsOf(const DeclaredNetwork &network, Role role) const {
    std::vector<Placed> placed;
    int64_t first = 0;
    for (const Tensor &tensor : role == Role::Input ? model.inputs : model.outputs) {
      // A file may also declare one of the model's outputs as hidden.
      if (tensor.network == compiledName(networks, network) &&
          (role == Role::Hidden || tensor.role != "hidden"))
        placed.push_back({&tensor, first});
      first += elementCount(tensor.shape);
    }
    return placed;
  }

  void place(const DeclaredNetwork &network) {
    const std::vector<Placed> inputs = tensorsOf(network, Role::Input);
    const std::vector<Placed> outputs = tensorsOf(network, Role::Output);
    const auto count = [&](Role role) {
      return std::ranges::count(network.tensors, role, &DeclaredTensor::role);
    };
    if (count(Role::Input) != std::ssize(inputs) || count(Role::Output) != std::ssize(outputs))
      throw mismatch(network.name, "the network is declared with ", count(Role::Input),
                     " input and ", count(Role::Output), " output tensors, and the model has ",
                     inputs.size(), " and ", outputs.size());
    auto nextInput = inputs.begin();
    auto nextOutput = outputs.begin();
    for (const DeclaredTensor &declared : network.tensors) {
      const auto [tensor, first] = declared.role == Role::Input    ? *nextInput++
                                   : declared.role == Role::Output ? *nextOutput++
                                                                   : findHidden(network, declared);
      // A model whose sizes are unknown computes one thing on [1, 5], and another on [5, 1].
      const bool isLiteral =
          declared.role == Role::Input && declared.shape.size() == tensor->shape.size();
      if (isLiteral ? declared.shape != tensor->shape
                    : squeezed(declared.shape) != squeezed(tensor->shape))
        throw mismatch(declared.name, excerpt(declared.name.text), " has the shape ",
                       spell(declared.shape), ", and the model's ", excerpt(tensor->name), " has ",
                       spell(tensor->shape));
      if (declared.format && declared.format->name != tensor->type)
        throw declared.name.error(excerpt(declared.name.text), " is declared ",
                                  declared.format->name, ", and the model's ",
                                  excerpt(tensor->name), " is ", excerpt(tensor->type),
                                  ". Declare the model's type");
      variables.push_back({std::string(declared.name.text), declared.shape,
                           declared.role != Role::Input, first, declared.format});
    }
  }

  Placed findHidden(const DeclaredNetwork &network, const DeclaredTensor &hidden) const {
    const std::string_view owner = compiledName(networks, network);
    const std::string name = concat(owner, owner.empty() ? "" : ".", hidden.value);
    for (const Placed &placed : tensorsOf(network, Role::Hidden))
      if (placed.tensor->name == name)
        return placed;
    throw hidden.name.error("this verifier does not have the hidden value ", excerpt(hidden.value),
                            ". Compile for the file: ", command());
  }

  std::span<const DeclaredNetwork> networks;
  const Description &model;
  std::string_view path;
  std::vector<Variable> variables;
};

} // namespace

std::vector<Variable> placeTensors(std::span<const DeclaredNetwork> networks,
                                   const Description &model, std::string_view path) {
  return Placer(networks, model, path).placeAll();
}

} // namespace approx::runtime::vnnlib
