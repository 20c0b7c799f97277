// Constants as inference engines compute them: node by node, in the declared types.
#pragma once

#include "Graph.h"

namespace approx::importer {

/// A node's inputs. One that is left out is absent.
using Operands = std::vector<std::optional<Tensor>>;

/// What an engine holds of a constant that `node` computes, with errors that cover where engines
/// differ. `evaluate` gives that constant over the reals, from any such operands.
Tensor storedResult(const GraphNode &node, Operands operands,
                    llvm::function_ref<Tensor(Operands)> evaluate);

/// Each element rounded to a float type, with errors that cover the rounding of all that it may be.
Tensor roundedTo(ElementType type, const Tensor &x);

} // namespace approx::importer
