// Questions about terms, and small edits, that layout and folding share.
#pragma once

#include "approx/Dialect/Net/Net.h"

#include <optional>

namespace approx::net {

constexpr int32_t kNoNeuron = -1;

/// Sends neuron `i`, in row-major order, to `neurons[i]` of a value of `shape`, or nowhere.
struct NeuronMap {
  Shape shape;
  std::vector<int32_t> neurons;
  /// A factor for each neuron, within `slack` of the real one as a term's weights are.
  std::vector<double> scales = std::vector<double>(neurons.size(), 1);
  double slack = 0;

  static NeuronMap identity(Shape shape);

  /// Whether it changes nothing about a value of shape `from`.
  bool isIdentity(Shape from) const;

  /// The map back to a value of shape `from`, with the same scales. There is none if two neurons
  /// go to the same place.
  std::optional<NeuronMap> reversed(Shape from) const;
};

/// From one neuron to another.
struct Weight {
  int32_t input;
  int32_t output;
  double value;
};

/// Whether `accept` takes every weight that is not zero. It is also false if a matrix has more than
/// `perOutput` of them for each of its outputs.
bool allWeights(TermAttr term, Shape input, Shape output, int64_t perOutput,
                llvm::function_ref<bool(Weight)> accept);

/// If no output of `term` reads two inputs, it is a *selection*: this maps each output to the
/// input that it reads.
std::optional<NeuronMap> asSelection(TermAttr term, Shape input, Shape output);

/// Terms that sum to `term`, none of which joins a pair of sites twice. Adding the matrices of
/// repeated edges instead could cancel, which `slack` cannot express.
llvm::SmallVector<TermAttr> splitRepeatedEdges(TermAttr term);

/// Between the same channels, with one edge whose weights are zero.
TermAttr zeroLike(TermAttr term);

int64_t edgeCount(TermAttr term);

/// The channels that generated code handles at once.
constexpr int64_t kLanes = 8;

/// Roughly the instructions that one row spends on one edge.
int64_t edgeCost(int64_t inputChannels, int64_t outputChannels, bool isDiagonal);

/// One input of a linear op, with its term.
struct Summand {
  mlir::Value input;
  TermAttr term;
};
using Summands = llvm::SmallVector<Summand>;

Summands summandsOf(LinearOp op);

/// Leaves out terms without edges. If all are such, `op` gets one edge of weight zero.
void setSummands(LinearOp op, Summands summands);

bool hasBias(LinearOp op);

/// `op` may be null.
bool isRelu(mlir::Operation *op);

void eraseDeadOps(mlir::Block &block);

} // namespace approx::net
