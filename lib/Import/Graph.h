// An ONNX model as plain data, so that only the files that read it see protobuf.
#pragma once

#include "Tensor.h"
#include "approx/Import/Import.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace approx::importer {

/// Decodes a tensor when a node needs it, so that an unused one costs nothing and cannot fail.
using StoredTensor = std::function<Tensor()>;

/// In a function's body, stands for the caller's attribute of this name.
struct AttributeReference {
  std::string name;
};

struct Graph;

/// A branch of `If`, or the body of a loop. Its inputs are its own `parameters`, and then the
/// values that it reads from outside. The node has those values as inputs, from number `firstInput`
/// on.
struct Branch {
  std::shared_ptr<const Graph> graph;
  size_t firstInput;
  size_t parameters;
};

/// `monostate` is a kind that no operator reads.
using AttributeValue =
    std::variant<std::monostate, int64_t, double, std::string, Dims, std::vector<double>,
                 std::vector<std::string>, StoredTensor, AttributeReference, Branch>;
using Attributes = std::map<std::string, std::shared_ptr<const AttributeValue>, std::less<>>;

struct GraphNode {
  std::string name;
  std::string op;
  /// Empty for ONNX's own operators.
  std::string domain;
  /// Tells apart functions of the same name.
  std::string overload;
  /// An optional input or output that is left out has an empty name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
};

struct Function {
  /// The function as a call of it would look. The attributes are its defaults.
  GraphNode signature;
  std::vector<GraphNode> body;
};

struct GraphInput {
  struct Size {
    /// Not positive if unknown.
    int64_t value;
    std::string symbol;
  };
  std::string name;
  ElementType type;
  /// Absent if even the number of axes is unknown.
  std::optional<std::vector<Size>> sizes;
};

struct Graph {
  /// The version of each domain. ONNX's own, under the empty name, is always there.
  std::map<std::string, int64_t> opsets;
  /// Without the weights that old exporters list as inputs.
  std::vector<GraphInput> inputs;
  /// The other values of floats whose types the file states.
  std::vector<GraphInput> described;
  std::vector<std::string> outputs;
  /// An output of the file that is not among those, or empty.
  std::string omittedLabel;
  std::map<std::string, StoredTensor> weights;
  std::vector<GraphNode> nodes;
};

/// Reads a model, gzipped or not. Calls of its own functions are replaced by their bodies.
Model readModel(const std::string &path);

/// Holds the operators that `replaceIdioms` makes.
constexpr llvm::StringLiteral kIdiomDomain = "approx";

/// Drops a classifier's predicted label from the outputs if it has others, and makes one node of
/// PyTorch's softplus, of a GELU written with tanh, of a choice by the sign of a variable, and of a
/// sign times its size.
void replaceIdioms(Graph &graph);

std::vector<GraphNode> inlineFunctions(llvm::ArrayRef<GraphNode> nodes,
                                       llvm::ArrayRef<Function> functions);

} // namespace approx::importer
