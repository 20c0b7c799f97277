// Builds `net` ops from tensors. Operators emit through this class alone, so that no weight
// reaches the IR without its error.
#pragma once

#include "Tensor.h"
#include "approx/Dialect/Net/Net.h"

#include <mlir/IR/Builders.h>

namespace approx::importer {

struct Accuracy;

/// A tensor times a constant, element by element.
struct Scaled {
  Tensor tensor;
  Tensor factor = Tensor::scalar({1});
};

class Emitter {
public:
  /// Appends ops to the block whose argument is `input`, the network's flat input.
  explicit Emitter(mlir::BlockArgument input);

  /// Names the ops that follow.
  void setLocation(llvm::StringRef name);

  /// The elements of `x` in row-major order, as sites of `channels` neurons.
  mlir::Value arrange(const Tensor &x, int64_t channels);

  /// Each edge adds a row of `x`, along its last axis, times a matrix to a row of the result,
  /// whose other axes are `sites`. `matrices` is a constant: [matrix][input][output], or
  /// [matrix][channel] if diagonal. `bias` is a constant that is broadcast to the result.
  Tensor apply(const Tensor &x, std::vector<net::Edge> edges, const Tensor &matrices,
               const Dims &sites, const Tensor &bias = Tensor::scalar({}));

  Tensor activate(const Tensor &x, llvm::StringRef function,
                  llvm::ArrayRef<double> parameters = {});

  /// Each element of the result is a sum of equally many products: those of the elements of the
  /// variables `a` and `b` that its run of `left` and `right` names. No run names an element twice.
  Tensor sumsOfProducts(const Tensor &a, const Indices &left, const Tensor &b, const Indices &right,
                        const Dims &dims);

  /// Each run of `groups` names some elements of the variable, and is filled up with -1. Each
  /// element is in one group. The result has an element for each of the `count` runs.
  Tensor logSumExp(const Tensor &x, const Indices &groups, int64_t count);
  Tensor logSoftmax(const Tensor &x, const Indices &groups, int64_t count);

  /// No neuron can be infinite, so those that a mask makes minus infinity are only noted. Positive
  /// weights pass that on, and nothing else may read them. Empty if there are none.
  std::vector<bool> minusInfinities(const Tensor &x) const;
  void requireNoInfinities(const Tensor &x) const;
  /// With some finite number in their place.
  Tensor withoutInfinities(const Tensor &x);

  /// Whether it follows from a function with a restricted domain, such as a logarithm.
  bool isPartial(const Tensor &x) const {
    return !x.isConstant() && mayBeUndefined.contains(x.value());
  }

  /// Notes that any two of `scores` compare as the same two of `logits` do.
  void noteLogits(const Tensor &scores, const Tensor &logits);
  /// Follows any reshaping or transposing of the scores since then.
  std::optional<Tensor> logitsOf(const Tensor &scores) const;

  /// Element `i` of the result is element `indices[i]` of the sources, flattened and joined.
  Tensor pick(llvm::ArrayRef<Tensor> sources, const Dims &dims, const Indices &indices);
  Tensor broadcast(const Tensor &x, const Dims &dims);

  /// The sum of the parts, all broadcast together.
  Tensor sum(llvm::ArrayRef<Scaled> parts);

  // With deployed arithmetic, the ops above also get the errors of an engine that computes them in
  // the type `rounding`. Without, these two return their tensor.

  /// As an engine holds it in that type.
  Tensor rounded(const Tensor &x, ElementType type);
  /// Anything within `accuracy` of `y`. `argument` is broadcast, if the accuracy depends on it.
  Tensor perturbed(const Tensor &y, const Accuracy &accuracy, const Tensor *argument = nullptr);
  /// The share by which so many roundings can move a number, or 0.
  double errorOf(double units) const;
  /// Of the logarithms, with the scores as arguments.
  static Accuracy accuracyOfSoftmax(int64_t classes);

  bool isDeployed = false;
  std::optional<ElementType> rounding;
  /// Whether to keep a rounded scale as two weights, the second of which is what the first lacks.
  bool splitsScales = false;
  int64_t nodesInLoops = 0; ///< How many all loops have imported, with every step.

private:
  struct Term {
    mlir::Value input;
    std::vector<net::Edge> edges;
    Tensor matrices;
    double slack = 0; ///< For exact matrices.
  };

  net::TermAttr toAttribute(Term term);
  /// `bias` has one row of channels, or one for each site.
  mlir::Value linear(std::vector<Term> terms, Shape shape, const Reals &bias);
  /// Notes that an engine rounds this linear op, if one does. `sizes` is shaped as its bias, and
  /// adds up the sizes of the `constants` that make that.
  mlir::Value summed(mlir::Value value, int64_t constants, const Reals &sizes);
  /// A term that is zero, but undefined wherever `term` multiplies an undefined value by zero.
  std::optional<Term> guardOf(const Term &term, Shape shape);
  Tensor asVariable(const Tensor &x);
  /// Notes whether the result of an op may be undefined, and returns it.
  mlir::Value noted(mlir::Operation *op);
  void passInfinitiesOn(mlir::Operation *op);
  mlir::ElementsAttr neuronsOf(const Tensor &x, const Indices &elements, int64_t rows);
  mlir::Value totalsOf(const Tensor &x, const Indices &groups, int64_t count);
  mlir::Value reorder(mlir::Value value, Shape shape, const Indices &order);
  /// The neurons of `value`, one to a site.
  mlir::Value asScalars(mlir::Value value);
  /// `like` gives the shape and the arrangement of the result.
  Term diagonalTerm(const Scaled &part, const Tensor &like, const Indices &elementAt);

  mlir::Value input;
  mlir::OpBuilder builder;
  mlir::Location location;
  int64_t nodes = 0; ///< How many locations have been set.
  llvm::DenseMap<mlir::Value, Tensor> logitsByNeuron;
  llvm::DenseSet<mlir::Value> mayBeUndefined;
  llvm::DenseMap<mlir::Value, std::vector<bool>> infinities;
};

} // namespace approx::importer
