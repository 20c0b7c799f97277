// One ONNX node, as the function that imports its operator sees it.
#pragma once

#include "Emitter.h"
#include "Graph.h"
#include "Refusal.h"

#include <llvm/ADT/StringSet.h>

namespace approx::importer {

/// Every accessor refuses what is missing, of the wrong kind, NaN or, unless it says so, infinite.
/// The node notes which inputs and attributes were asked for, so that none is passed over in
/// silence.
class Node {
public:
  Node(const GraphNode &node, std::vector<std::optional<Tensor>> inputs, int64_t opset,
       Emitter &emitter)
      : opset(opset), emit(emitter), node(node), operands(std::move(inputs)) {}

  const int64_t opset;
  Emitter &emit;
  /// Whether a node that is no cast reads one of the outputs.
  bool feedsArithmetic = false;

  bool hasInput(size_t index);
  const Tensor &input(size_t index);
  /// For a limit or a padding value, which may be infinite.
  const Tensor &inputOrInfinity(size_t index);
  /// At least one.
  std::vector<Tensor> inputs();
  /// Refuses an input that has fewer axes, or no elements.
  const Tensor &inputWithAxes(size_t index, int64_t leastRank);
  /// As `inputWithAxes`, and takes its border off. The border has margins for every axis.
  std::pair<Tensor, Border> borderedInput(size_t index, int64_t leastRank);
  /// The elements of a constant input. They saturate at the ends of int64.
  Dims integerInput(size_t index);
  int64_t soleInteger(size_t index);
  int64_t outputCount() const { return std::ssize(node.outputs); }
  bool hasOutput(int64_t index) const {
    return index < outputCount() && !node.outputs[index].empty();
  }

  bool has(llvm::StringRef name);
  /// For attributes that do not change the real-valued function.
  void ignore(llvm::ArrayRef<llvm::StringRef> names) { asked.insert_range(names); }

  template <typename Kind>
  const Kind &attribute(llvm::StringRef name) {
    const Kind *value = has(name) ? std::get_if<Kind>(find(name)) : nullptr;
    if (!value)
      refuse("Its attribute {0} is missing or of the wrong type.", quote(name));
    return *value;
  }
  int64_t integer(llvm::StringRef name, int64_t fallback);
  bool flag(llvm::StringRef name, bool fallback = false) { return integer(name, fallback) != 0; }
  /// ONNX's float attributes, and so their defaults, are float32.
  double real(llvm::StringRef name, float fallback);
  double realOrInfinity(llvm::StringRef name, float fallback);
  Dims integers(llvm::StringRef name, const Dims &fallback);
  /// A list of floats, as a constant.
  Tensor floats(llvm::StringRef name);
  /// One of `supported`, the first of which is the default.
  std::string choice(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> supported);
  /// A list that older opsets give as an attribute, and newer ones as an input.
  std::optional<Dims> integerList(llvm::StringRef name, size_t index);
  Dims requiredIntegerList(llvm::StringRef name, size_t index);

  /// Refuses the node if it has an input or an attribute that was never asked for.
  void requireAllRead() const;

private:
  Tensor &operand(size_t index);
  [[noreturn]] void refuseNotFinite(size_t index) const;
  const AttributeValue *find(llvm::StringRef name) const;

  const GraphNode &node;
  std::vector<std::optional<Tensor>> operands;
  size_t inputsAsked = 0;
  llvm::StringSet<> asked;
};

} // namespace approx::importer
