// One pass through the steps of a back-substitution.
#pragma once

#include "Bounds.h"

namespace approx::backward {

/// A row's constant, and the dual norms of its coefficients on the input.
constexpr Body::Tally kConstant{0};
constexpr Body::Tally kSquares{1};
constexpr Body::Tally kLargest{2, true};
/// The constant of a bound on minus the row's quantity, whose coefficients are minus the row's.
constexpr Body::Tally kOpposite{3};

/// The planes of `!approx.lines`.
struct Lines {
  /// Each side's usual line, and what to add to it to get the other one.
  Line above, below, aboveShift, belowShift;
  /// What underflow can cost a row at this neuron.
  Expr floor;

  static Lines of(const Body &body, const Buffers &lines);
  Exprs planes() const;
  /// Widened for the rounding of a step over `x`, and of a sum of `depth` roundings after it.
  static Lines widened(const Relaxation &lines, Interval x, int64_t depth, const Context &context);

  /// The lines that bound `coefficient` times the activation from above.
  Line usual(Expr coefficient) const;
  Line shift(Expr coefficient) const;
  /// What a row's constant gains by `line`.
  Expr costOf(Expr coefficient, Line line) const { return coefficient * line.intercept + floor; }
  /// `blend` of the way from the usual line to the other one.
  Line tuned(Expr coefficient, Expr blend) const;
};

/// The planes of `!approx.planes`. A plane is a line in each factor, and the two share their blend.
struct Planes {
  std::array<Lines, 2> lines;
  /// The blends that CROWN takes. Tuning adds to them.
  Expr startAbove, startBelow;

  static Planes of(const Body &body, const Buffers &planes);
  Expr start(Expr coefficient) const { return select(coefficient > 0, startAbove, startBelow); }
  Line tuned(size_t factor, Expr coefficient, Expr change) const;
};

/// What alpha-CROWN keeps for each row and neuron of one activation or product.
struct Tuning {
  mlir::Value blend;
  mlir::Value coefficient; ///< As the last pass found it, before it picked a line.
  mlir::Value momentum;
  mlir::Value scale;
};

using Tunings = llvm::DenseMap<mlir::Operation *, Tuning>;
/// The rows, or the plane, that each form lowers to.
using Forms = llvm::DenseMap<mlir::Value, mlir::Value>;

/// Where in the interval a product with `coefficient` is largest.
inline Expr cornerOf(Interval x, Expr coefficient) {
  return select(coefficient > 0, x.upper, x.lower);
}

/// The share of its size by which a product can be off, once it has been tallied.
double tallyError(Rounding rounding, const Context &context);

/// Applies `terms` to some forms. The result keeps only the rows of `like`, if that is given.
kernel::ContractSpec productOf(Grid grid, mlir::ArrayAttr terms, llvm::ArrayRef<mlir::Value> forms,
                               int64_t depth, mlir::Value like = {});

/// The contraction that carries these forms through a step's terms.
kernel::ContractSpec productOf(abstract::BacksubstituteOp op, const Forms &forms,
                               const Context &context);

/// Carries rows through an activation. Any `tuning` chooses the lines.
mlir::Value substitute(Builder &builder, mlir::Value form, const Buffers &relaxation,
                       const Tuning &tuning, const Context &context);

/// Carries rows through a product, onto one of its factors.
mlir::Value substituteProduct(Builder &builder, mlir::Value form, const Buffers &relaxation,
                              size_t factor, const Tuning &tuning);

/// Carries `seeds` through `steps` up to any that are shared, and adds to their tallies. `through`
/// takes a form through an activation, given all the forms so far.
Forms runOwnSteps(Builder &builder, mlir::Block &steps, mlir::Value seeds, const Context &context,
                  llvm::function_ref<mlir::Value(abstract::SubstituteOp, const Forms &)> through,
                  const Tunings &tunings = Tunings());

/// Undoes the steps that use a form: `points` on the layers before it give those on its own, less
/// its bias. `like` is as for `productOf`.
mlir::Value replayLinear(Builder &builder, mlir::Value form, const Forms &points, mlir::Value like,
                         const Context &context);

/// Runs the shared steps that `op` names, and returns the rows that they give. They become a
/// routine on first use, whose kernels `build` makes from its arguments.
mlir::Value runShared(Builder &builder, abstract::ContinueOp op, mlir::ValueRange inputs,
                      const Context &context,
                      llvm::function_ref<mlir::Value(mlir::Block &, mlir::ValueRange)> build);

/// One pass to the end with the usual lines. Returns the rows as the last step leaves them.
mlir::Value runSteps(Builder &builder, mlir::Block &steps, mlir::Value seeds,
                     const Context &context);

/// Those that `steps` continues with, or null.
mlir::Block *sharedAfter(mlir::Block &steps);

/// Charges the rows for coefficients that were rounded on loading, given the layer's `box`.
mlir::Value chargeForLoading(Builder &builder, mlir::Value form, const Buffers &box);

/// Once all steps have run, an upper bound for the row with this identity. A NaN if it is -1.
Expr boundOfRow(const Body &body, Expr identity, const Context &context,
                Body::Tally constant = kConstant);

/// Whether some step has lines that could be tuned.
bool hasLines(mlir::Block &steps);

/// One pass with the best lines so far, which it then improves for the next `round`. The first has
/// the usual lines. `shape` lists the same rows as `seeds`, and lasts through all rounds.
void runTunedSteps(Builder &builder, mlir::Block &steps, mlir::Value seeds, mlir::Value shape,
                   mlir::Value round, const Context &context);

} // namespace approx::backward
