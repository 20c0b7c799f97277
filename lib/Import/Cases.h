// A `Slice` whose bounds depend on the model's input has a size that does too. But it has only so
// many outcomes, one for each value of a few integers, the keys. So it is imported once for each
// case, as constants are, and so are the nodes after it that move elements or compute with
// integers. The first other node gets a variable that chooses among the cases.
#pragma once

#include "Emitter.h"
#include "Stored.h"

namespace approx::importer {

struct Cases;
using SharedCases = std::shared_ptr<const Cases>;

/// Each input is in `operands` or in `cases`, or in neither if it is left out. `import` gives the
/// node's output for constant inputs. Null if the node is not one to import by cases.
SharedCases importByCases(const GraphNode &node, const Operands &operands,
                          llvm::ArrayRef<SharedCases> cases,
                          llvm::function_ref<Tensor(Operands)> import);

/// The constant that it is in every case, if there is one.
std::optional<Tensor> commonConstant(const Cases &cases);

/// It has the largest shape of any case. It is undefined in the others, and in those that failed.
Tensor asVariable(Emitter &emit, const Cases &cases);

} // namespace approx::importer
