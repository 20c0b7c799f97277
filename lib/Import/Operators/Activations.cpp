// Operators that are one entry of the activation table.
#include "Table.h"

namespace approx::importer {
namespace {

/// A float attribute and its default.
using Parameter = std::pair<llvm::StringRef, float>;

Operator activation(llvm::StringRef op, llvm::StringRef function,
                    const std::vector<Parameter> &parameters = {}) {
  const auto import = [=](Node &node) {
    llvm::SmallVector<double> values;
    for (const auto &[name, fallback] : parameters)
      values.push_back(node.real(name, fallback));
    return node.emit.activate(node.input(0), function, values);
  };
  return {op, import, Variables::First};
}

} // namespace

std::vector<Operator> activationOperators() {
  return {
      activation("LeakyRelu", "leaky_relu", {{"alpha", 0.01F}}),
      activation("Relu", "relu"),
      activation("Sigmoid", "sigmoid"),
      activation("Tanh", "tanh"),
  };
}

} // namespace approx::importer
