// The part of a model that the user asks for with --output, --input and --fix.
#pragma once

#include "Graph.h"
#include "approx/Import/Networks.h"

namespace approx::importer {

/// Makes the value of this name the only output.
void cutAt(Graph &graph, const std::string &name);

/// Leaves the graph with just the verifier's inputs. The model's other inputs become weights.
/// `network` is what a property declares, if there is one.
void chooseInputs(mlir::MLIRContext &context, Graph &graph, const ImportOptions &options,
                  const DeclaredNetwork &network = {});

} // namespace approx::importer
