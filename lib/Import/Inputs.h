// Settles the shapes of a model's inputs, and how it joins another model.
#pragma once

#include "Graph.h"

namespace approx::importer {

/// The sizes that a model calls by name.
using Symbols = std::map<std::string, int64_t>;

/// "the shape [N, 3]"
std::string describeShape(const GraphInput &input);

/// Takes an unknown leading size as 1. Absent if another is unknown.
std::optional<Dims> knownShape(const GraphInput &input, const Symbols &symbols);

/// The sizes that `given` lends to the names in the shape of the input that it describes.
Symbols symbolsFrom(llvm::ArrayRef<GraphInput> inputs, llvm::ArrayRef<int64_t> given);

/// For the first model. `given`, unless empty, is the shape of the first input that has an
/// unknown size after its leading one, or else of the first input.
std::vector<Dims> inputShapes(llvm::ArrayRef<GraphInput> inputs, llvm::ArrayRef<int64_t> given);

/// The outputs of the model before, in the shapes that this model's inputs have.
std::vector<Tensor> chainInputs(llvm::ArrayRef<GraphInput> inputs, llvm::ArrayRef<Tensor> outputs);

/// For a model that is subtracted: the `arguments` of the other, which calls them `names`, in the
/// order and the shapes of this model's inputs.
std::vector<Tensor> sharedInputs(llvm::ArrayRef<GraphInput> inputs,
                                 llvm::ArrayRef<std::string> names,
                                 llvm::ArrayRef<Tensor> arguments);

/// Such a model's `outputs`, in the order and the shapes of the `others` that they are taken from.
std::vector<Tensor> matchedOutputs(llvm::ArrayRef<std::string> names,
                                   llvm::ArrayRef<Tensor> outputs,
                                   llvm::ArrayRef<std::string> otherNames,
                                   llvm::ArrayRef<Tensor> others);

} // namespace approx::importer
