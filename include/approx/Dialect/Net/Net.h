// The `net` dialect. dialects/Net.td describes its ops.
#pragma once

#include "approx/Support/Grid.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpDefinition.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include <mutex>
#include <vector>

namespace approx::net {
struct Edge {
  int32_t output;
  int32_t input;
  int32_t matrix;
};
} // namespace approx::net

#include "NetDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "NetAttrs.h.inc"
#define GET_OP_CLASSES
#include "NetOps.h.inc"

namespace approx::net {

/// Attributes of a network's function that say what users call its parts. `kModels` is an array
/// of file names. The others are arrays of `{name = "x", shape = array<i64: 1, 3>}`. An input
/// also has the element type that the model declares, as in `type = "float32"`.
constexpr llvm::StringLiteral kModels = "net.models";
constexpr llvm::StringLiteral kInputs = "net.inputs";
constexpr llvm::StringLiteral kOutputs = "net.outputs";

/// An attribute of the module, which has it just if its arithmetic is deployed. Slack and bias
/// radii then hold an engine's errors, which differ between neurons and evaluations. They hold only
/// while nothing overflows, so a linear op's result is undefined where a neuron that it reads
/// exceeds this size, and so is that of a product with slack where one of its terms does.
constexpr llvm::StringLiteral kLimit = "net.limit";

/// That of the outermost module around `op`, if it has one.
std::optional<double> limitAround(mlir::Operation *op);

Shape shapeOf(mlir::Value value);
mlir::RankedTensorType valueType(mlir::MLIRContext *context, Shape shape);

/// `edges` may be in any order.
TermAttr makeTerm(std::vector<Edge> edges, mlir::ElementsAttr matrices, double slack = 0);

/// The term that adds up all neurons of a value of this shape, each times `weight`.
TermAttr sumOfAll(mlir::MLIRContext *context, Shape shape, double weight = 1);

mlir::ArrayAttr transposed(llvm::ArrayRef<mlir::Attribute> terms);

/// Deals `weights` out to the indexed terms. Each of the others gets null.
llvm::SmallVector<mlir::Value> weightsByTerm(mlir::ArrayAttr terms, mlir::ValueRange weights);

/// For each neuron, at least the most that a term can make of a vector of length 1, in the 1-norm
/// or the 2-norm. That is the dual norm of the neuron's weights.
mlir::ElementsAttr dualNorms(TermAttr term, Shape shape, bool euclidean);

/// Layers are used by many programs, which are lowered on several threads.
struct NetDialect::Memo {
  std::mutex mutex;
  llvm::DenseMap<TermAttr, TermAttr> transposes;
  llvm::DenseMap<mlir::Attribute, std::vector<int32_t>> fanIns;
  llvm::DenseMap<std::tuple<TermAttr, int64_t, int>, mlir::ElementsAttr> dualNorms;
  llvm::DenseMap<std::tuple<mlir::Attribute, mlir::Attribute, mlir::Type, mlir::Type>, TermAttr>
      partials;
};

// Checks that the later dialects share, since their ops carry the same attributes.
mlir::LogicalResult verifyTerms(mlir::Operation *op, mlir::ArrayAttr terms,
                                llvm::ArrayRef<Shape> inputs, Shape result);
mlir::LogicalResult verifyNeuronTable(mlir::Operation *op, llvm::StringRef name,
                                      mlir::ElementsAttr table, Shape shape);
mlir::LogicalResult verifyWeights(mlir::Operation *op, mlir::ArrayAttr terms,
                                  llvm::ArrayRef<Shape> weights);
/// Each entry of `table` must be -1 or one of so many neurons.
mlir::LogicalResult verifyIndices(mlir::Operation *op, mlir::ElementsAttr table, int64_t neurons);
mlir::LogicalResult verifyPairs(mlir::Operation *op, mlir::ElementsAttr left, Shape a,
                                mlir::ElementsAttr right, Shape b, Shape result);
mlir::LogicalResult verifyGroups(mlir::Operation *op, mlir::ElementsAttr groups, Shape scores,
                                 int64_t count);
mlir::LogicalResult verifyOrder(mlir::Operation *op, mlir::ElementsAttr order, int64_t neurons);

} // namespace approx::net
