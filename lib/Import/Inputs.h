// Settles the shapes of a model's inputs.
#pragma once

#include "Graph.h"

namespace approx::importer {

/// For the first model. `given`, unless empty, is the shape of the first input that has an
/// unknown size after its leading one, or else of the first input.
std::vector<Dims> inputShapes(llvm::ArrayRef<GraphInput> inputs, llvm::ArrayRef<int64_t> given);

/// The outputs of the model before, in the shapes that this model's inputs have.
std::vector<Tensor> chainInputs(llvm::ArrayRef<GraphInput> inputs, llvm::ArrayRef<Tensor> outputs);

} // namespace approx::importer
