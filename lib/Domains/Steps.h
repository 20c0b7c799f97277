// One pass through the steps of a back-substitution.
#pragma once

#include "Bounds.h"

namespace approx::backward {

/// A row's constant, and the dual norms of its coefficients on the input.
constexpr Body::Tally kConstant{0};
constexpr Body::Tally kSquares{1};
constexpr Body::Tally kLargest{2, true};

/// The planes of `!approx.lines`.
struct Lines {
  /// Each side's usual line, and what to add to it to get the other one.
  Line above, below, aboveShift, belowShift;
  /// What underflow can cost a row at this neuron.
  Expr floor;

  static Lines of(const Body &body, const Buffers &lines);
  Exprs planes() const;

  /// The lines that bound `coefficient` times the activation from above.
  Line usual(Expr coefficient) const;
  Line shift(Expr coefficient) const;
  /// `blend` of the way from the usual line to the other one.
  Line tuned(Expr coefficient, Expr blend) const;
};

/// What alpha-CROWN keeps for each row and neuron of one activation.
struct Tuning {
  mlir::Value blend;
  mlir::Value coefficient; ///< As the last pass found it, before it picked a line.
  mlir::Value momentum;
  mlir::Value scale;
};

using Tunings = llvm::DenseMap<mlir::Operation *, Tuning>;
/// The rows that each form lowers to.
using Forms = llvm::DenseMap<mlir::Value, mlir::Value>;

/// Carries `seeds` through `steps`, and adds to their tallies. Any `tunings` choose the lines.
Forms runSteps(Builder &builder, mlir::Block &steps, mlir::Value seeds, const Context &context,
               const Tunings &tunings);

/// Charges the rows for coefficients that were rounded on loading, given the layer's `box`.
mlir::Value chargeForLoading(Builder &builder, mlir::Value form, const Buffers &box);

/// Once all steps have run, an upper bound for the row with this identity. A NaN if it is -1.
Expr boundOfRow(Builder &builder, const Body &body, Expr identity, const Context &context);

/// Repeats `pass` with better and better lines. `first` is a pass with the usual ones.
void tune(Builder &builder, mlir::Block &steps, const Forms &first, const Context &context,
          llvm::function_ref<Forms(const Tunings &)> pass);

} // namespace approx::backward
