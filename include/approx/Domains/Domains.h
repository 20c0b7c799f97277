// The abstract transformers: for each `approx` op, the kernels that compute it in a domain.
#pragma once

#include "approx/Dialect/Approx/Approx.h"
#include "approx/Dialect/Kernel/Builders.h"
#include "approx/Dialect/Kernel/Formulas.h"

namespace approx {

using kernel::Body;
using kernel::Buffers;
using Builder = mlir::ImplicitLocOpBuilder;

/// One plane: the value.
namespace point {
Buffers seed(Builder &builder, abstract::PointOp op);
Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input);
Buffers pullBack(Builder &builder, const Activation &activation, const Buffers &gradient,
                 const Buffers &at);
} // namespace point

/// The two fields of a box.
inline std::string lowerOf(llvm::StringRef box) { return (box + "_lower").str(); }
inline std::string upperOf(llvm::StringRef box) { return (box + "_upper").str(); }

/// Writes a point or a box to the query's results.
void output(Builder &builder, const Buffers &value, llvm::StringRef field, mlir::ElementsAttr order,
            int64_t offset = 0);

/// What the `weights` of an `approx.linear` or an `approx.offset` were lowered to.
template <typename Op>
llvm::SmallVector<mlir::Value> weightsOf(Op op, llvm::ArrayRef<Buffers> operands) {
  return llvm::map_to_vector(operands.slice(op.getInputs().size(), op.getWeights().size()),
                             [](const Buffers &weights) { return weights.planes[0]; });
}

/// Products and softmax, of points and of boxes. Weights are two planes: the weight, and about how
/// far the true slope may be from it. `linearise` gives the weights and then the remainder.
namespace product {
Buffers image(Builder &builder, abstract::ProductOp op, const Buffers &a, const Buffers &b);
llvm::SmallVector<Buffers> linearise(Builder &builder, abstract::LineariseProductOp op,
                                     const Buffers &a, const Buffers &b);
} // namespace product

namespace softmax {
Buffers logSumExp(Builder &builder, abstract::LogSumExpOp op, const Buffers &scores);
/// `isAlwaysDefined` is as for `Neuronwise::activation`.
Buffers logSoftmax(Builder &builder, abstract::LogSoftmaxOp op, const Buffers &scores,
                   bool isAlwaysDefined);
llvm::SmallVector<Buffers> linearise(Builder &builder, abstract::LineariseLogSumExpOp op,
                                     const Buffers &scores);
} // namespace softmax

/// Of an activation at the boxes `a` and `b`, where `d` holds a - b. `linearise` is as above.
namespace difference {
Buffers chords(Builder &builder, const Activation &f, const Buffers &a, const Buffers &b);
llvm::SmallVector<Buffers> linearise(Builder &builder, const Activation &f, const Buffers &a,
                                     const Buffers &b, const Buffers &d, const Buffers &chords);
} // namespace difference

/// Four or six planes (see lib/Domains/Chain.h), and a row of slope changes for each breakpoint.
namespace chain {
Buffers seed(Builder &builder, abstract::SegmentOp op);
Buffers centre(Builder &builder, abstract::CentreOp op);
Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input);
/// As `zonotope::hull`.
Buffers hull(Builder &builder, Buffers &input);
Buffers margins(Builder &builder, abstract::MarginsOp op, const Buffers &input);
void decide(Builder &builder, abstract::DecideOp op, const Buffers &input);
Buffers coarsen(Builder &builder, abstract::CoarsenOp op, const Buffers &input,
                llvm::ArrayRef<Buffers> earlier);
Buffers settle(Builder &builder, const Buffers &input);
Buffers combine(Builder &builder, abstract::CombineOp op, const Buffers &input);
void compare(Builder &builder, abstract::CompareOp op, const Buffers &input);
void measure(Builder &builder, abstract::MeasureOp op, const Buffers &input);
} // namespace chain

/// A layer that acts on each neuron alone, as boxes and back-substitution see it.
class Neuronwise {
public:
  /// Unless `isAlwaysDefined`, an argument with no bound on either side may be undefined.
  static std::unique_ptr<Neuronwise> activation(net::ActivationAttr function,
                                                bool isAlwaysDefined = false);
  /// Multiplies each neuron by any number in its bounds.
  static std::unique_ptr<Neuronwise> product(const Buffers &factors);
  virtual ~Neuronwise() = default;

  // These are as the functions of the same names are for an activation.
  virtual bool makesZeros() const = 0;
  virtual Interval imageOf(const Body &body, Interval x) const = 0;
  virtual Relaxation linesAround(const Body &body, Interval x, Expr isParallel) const = 0;
  virtual Expr isUnstable(const Body &body, Interval x) const = 0;
};

/// Two planes: the lower and the upper bounds. A region is lowered as its box.
namespace box {
Buffers region(Builder &builder, abstract::RegionOp op);
Buffers hullOfRegion(Builder &builder, const Buffers &region);
Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
Buffers apply(Builder &builder, const Neuronwise &layer, const Buffers &input);
Buffers slopes(Builder &builder, const Activation &activation, const Buffers &input);
Buffers jumps(Builder &builder, const Activation &activation, const Buffers &input);
/// `within` is the op's operand, or none.
Buffers given(Builder &builder, abstract::GivenOp op, llvm::ArrayRef<Buffers> within);
/// A third plane holds each neuron's slot.
Buffers split(Builder &builder, abstract::SplitOp op, const Buffers &input);
Buffers meet(Builder &builder, const Buffers &first, const Buffers &second);
Buffers maximum(Builder &builder, const Buffers &first, const Buffers &second);
} // namespace box

/// Three planes (see lib/Domains/Zonotope.cpp), and a row of coefficients for each symbol.
namespace zonotope {
Buffers symbols(Builder &builder, const Buffers &region);
Buffers generators(Builder &builder, abstract::GeneratorsOp op);
Buffers linear(Builder &builder, abstract::LinearOp op, llvm::ArrayRef<Buffers> inputs);
/// Gives `input` the copy of its rows that the scan leaves, so that the next scan can fuse too.
Buffers hull(Builder &builder, Buffers &input);
Buffers activate(Builder &builder, const Activation &activation, const Buffers &input,
                 const Buffers &within);
} // namespace zonotope

/// Back-substitution. A form is rows alone, and a row's constant is in its tallies. Where each
/// query has one row, the form is a plane, and the tallies are the query's own.
namespace backward {
/// What the steps need from outside their region.
struct Context {
  const llvm::DenseMap<mlir::Value, Buffers> &lowered;

  /// No back-substitution of this program adds more numbers to a row's tally.
  int64_t mostTallied;

  /// What each `approx.steps` has been lowered to so far, by the kind of its arguments.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, kernel::RoutineOp> &routines;

  /// Whether some row of this program screens. All then bound the opposite sign too, so that they
  /// can share their steps.
  bool isTwoSided;
};

Buffers relax(Builder &builder, abstract::RelaxOp op, const Neuronwise &layer,
              const Context &context);
Buffers relaxProduct(Builder &builder, abstract::RelaxProductOp op, const Context &context);
Buffers offset(Builder &builder, abstract::OffsetOp op, llvm::ArrayRef<Buffers> inputs);
/// With no `next` layer, it bounds every neuron.
Buffers support(Builder &builder, abstract::SupportOp op);
Buffers reach(Builder &builder, abstract::ReachOp op, llvm::ArrayRef<Buffers> marks);
Buffers tighten(Builder &builder, abstract::TightenOp op, const Neuronwise *next,
                const Context &context);
Buffers bound(Builder &builder, abstract::BoundOp op, const Context &context);
void dual(Builder &builder, abstract::DualOp op, const Context &context);
} // namespace backward

} // namespace approx
