// The matrix products of a contraction. Each is a function of its own, specialised to its sizes
// and shared by every layer, domain and direction that has those sizes.
#pragma once

#include "Kernel.h"

namespace approx::cpu {

struct Product {
  Grid input;
  Grid output;
  bool isDiagonal;
  /// The type of the weights in memory, where a matrix is [input channel][output stride].
  mlir::Type stored;
  /// Whether to look for input channels that are zero, and skip them.
  bool skipsZeros;
};

/// Weights that are floats stay floats, which halves their traffic, and widen in registers.
mlir::Type storedType(net::TermAttr term, Grid output);

/// The name of a product's function, which says all that it depends on.
std::string nameOf(const Product &product, const llvm::Twine &variant);
const char *nameOf(kernel::Summing order);

// The next three work on one output site. A row's place in `result` is `position[identity]`, and
// `site` points at the site's entry in `edges`, or in the table of starts. Each takes the
// stop flag first. With long rows, or a large matrix, a stop leaves its work unfinished.

/// One site can hold gigabytes of such rows, and a single one is work enough to poll for a stop.
bool hasLongRows(const Machine &machine, Grid grid);

/// Zeroes the site's rows and sets their positions: (site, identities, result, position).
mlir::LLVM::LLVMFuncOp rowClearing(Code &code, Grid grid);

/// (edges, site, matrices, starts, identities, entries, masks, result, position)
mlir::LLVM::LLVMFuncOp listedProduct(Code &code, const Product &product);

/// (edges, site, matrices, fresh starts, channel, entry, result, position)
mlir::LLVM::LLVMFuncOp freshProduct(Code &code, const Product &product);

// A site with many rows repays copying the weights of its wanted channels side by side. Its
// products then fill the start of each row, and are moved to their channels once all are there.

/// The scratch that this takes, or 0 if the contraction never packs.
int64_t packingBytes(const Machine &machine, kernel::ContractOp contract);

/// Lists the channels at which some plane is not zero, or with no plane all: (scratch, planes...).
mlir::LLVM::LLVMFuncOp columnListing(Code &code, Grid grid, size_t planes);

/// As `listedProduct`, with the scratch last.
mlir::LLVM::LLVMFuncOp packedProduct(Code &code, const Product &product);

/// (scratch, site, result)
mlir::LLVM::LLVMFuncOp unpacking(Code &code, Grid grid);

struct PlaneSums {
  llvm::ArrayRef<bool> absolute;
  int64_t batch;
  bool addsToEarlier;
  kernel::Summing order;
  /// Whether the weights are too many to stay in cache, so that each panel should fetch the next.
  bool streams = false;
  bool compensated = false;
};

/// Sums the planes times the matrices over some edges, into [query][sum][stride]:
/// (edges, first edge, end of edges, matrices, sums, queries, planes...).
mlir::LLVM::LLVMFuncOp planeProduct(Code &code, const Product &product, const PlaneSums &sums);

} // namespace approx::cpu
