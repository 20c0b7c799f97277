// Holds a model to what a VNN-LIB file declares about it. Each function refuses one that differs.
#pragma once

#include "Graph.h"
#include "approx/Import/Networks.h"

namespace approx::importer {

/// Every input that the file lists, even those with a stored value. None unless there are `count`.
std::vector<GraphInput> listedInputs(const Model &model, size_t count);

/// If the network declares the inputs that have stored values too, they become variables.
void freeStoredInputs(Graph &graph, const Model &model, const DeclaredNetwork &network);

/// The shapes of the graph's inputs. Unknown sizes are as declared, unless `given` fixes them.
std::vector<Dims> declaredShapes(const Graph &graph, const DeclaredNetwork &network,
                                 llvm::ArrayRef<int64_t> given);

/// Adds those that are not yet outputs after the others.
/// `whole` is the model, before any cut.
void addHiddenOutputs(Graph &graph, const Graph &whole, const DeclaredNetwork &network);

/// `outputs` are the values that `graph.outputs` names.
void checkOutputShapes(const Graph &graph, llvm::ArrayRef<Tensor> outputs,
                       const DeclaredNetwork &network);

/// For a network that is declared equal to another, and has a model of its own.
void checkIsEqual(const DeclaredNetwork &network, llvm::ArrayRef<DeclaredNetwork> all,
                  llvm::ArrayRef<Model> models);

} // namespace approx::importer
