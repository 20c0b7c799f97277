// The ONNX operators that can be imported. To add one, write its function and give it a line in
// the list at the end of its file.
#pragma once

#include "Node.h"

namespace approx::importer {

/// Which of a node's inputs may depend on the network's input.
enum class Variables {
  Any,
  First,
  /// Any, since only the shape is read.
  ShapeOnly,
  None,
};

struct Outputs {
  Outputs(Tensor tensor) : tensors({std::move(tensor)}) {}
  Outputs(const std::vector<Tensor> &tensors) : tensors(tensors.begin(), tensors.end()) {}
  Outputs(std::vector<std::optional<Tensor>> tensors) : tensors(std::move(tensors)) {}
  /// One that is absent is refused if anything reads it.
  std::vector<std::optional<Tensor>> tensors;
};

struct Operator {
  /// Outside ONNX's own domain, `domain.Op`.
  llvm::StringRef name;
  std::function<Outputs(Node &)> import;
  Variables variables;
  /// For the manual: what is left out, or read in a way that needs saying.
  llvm::StringRef remark = "";
};

std::vector<Operator> activationOperators();
std::vector<Operator> arithmeticOperators();
std::vector<Operator> attentionOperators();
std::vector<Operator> branchOperators();
std::vector<Operator> choiceOperators();
std::vector<Operator> classicalOperators();
std::vector<Operator> constantOperators();
std::vector<Operator> convolutionOperators();
std::vector<Operator> discreteOperators();
std::vector<Operator> einsumOperators();
std::vector<Operator> extremumOperators();
std::vector<Operator> indexingOperators();
std::vector<Operator> normalizationOperators();
std::vector<Operator> prefixOperators();
std::vector<Operator> productOperators();
std::vector<Operator> quantisationOperators();
std::vector<Operator> recurrentOperators();
std::vector<Operator> reductionOperators();
std::vector<Operator> resizeOperators();
std::vector<Operator> samplingOperators();
std::vector<Operator> scatterOperators();
std::vector<Operator> selectionOperators();
std::vector<Operator> softmaxOperators();
std::vector<Operator> sortingOperators();
std::vector<Operator> viewOperators();

/// Null if there is none.
const Operator *findOperator(const GraphNode &node);

/// The cause, if `node` cannot be imported whatever its inputs hold. `varies` tells which of
/// them depend on the network's input.
std::optional<std::string> whyUnsupported(const GraphNode &node, const Operator *op,
                                          llvm::ArrayRef<bool> varies);

/// The table in docs/operators.md.
std::string operatorsAsMarkdown();

} // namespace approx::importer
