// What the domains over a region share. docs/soundness.md derives their error terms.
#pragma once

#include "approx/Domains/Domains.h"
#include "approx/module.h"

namespace approx {

/// The error of arithmetic in a grid's precision.
struct Rounding {
  explicit Rounding(mlir::Type element)
      : unit(element.isF32() ? 0x1p-24 : kUnitRoundoff),
        tiny(element.isF32() ? 0x1p-100 : kUnderflow) {}

  double ofSum(int64_t depth) const { return sumError(depth, unit); }

  /// How far, as a share, the weights that a kernel uses can be from the real ones.
  double ofWeights(net::TermAttr term) const {
    const bool isNarrowed = unit > kUnitRoundoff && term.getMatrices().getElementType().isF64();
    return term.relativeError() + (isNarrowed ? 2 * unit * (1 + term.relativeError()) : 0);
  }

  /// A factor that covers `steps` roundings in computing a bound, its own among them.
  double covering(int64_t steps) const { return 1 + ofSum(2 * steps + 4); }

  double unit;
  /// As `kUnderflow`.
  double tiny;
};

/// Whether an argument that is 0 or 1 is 1.
inline Expr isSet(const Body &body, llvm::StringRef flag) { return body.read(flag) > 0; }

/// An argument in the precision of the body.
inline Expr numberIn(const Body &body, llvm::StringRef field) {
  return body.read(field).to(body.constant(0).type());
}

/// Not below the length of the region's ball, and 0 if there is none.
Expr ballOf(const Body &body);
inline Expr isEuclidean(const Body &body) { return equals(body.read("norm"), 2); }

/// How far the region's ball can move this neuron of a layer that reads only the region. That holds
/// for the sizes of the terms' weights too.
Expr reachOfBall(const Body &body, Grid grid, mlir::ArrayAttr terms);

inline Interval boundsIn(const Body &body, const Buffers &box) {
  return {body.get(box.planes[0]), body.get(box.planes[1])};
}

inline Exprs planesOf(Interval bounds) { return {bounds.lower, bounds.upper}; }

inline Expr magnitudeOf(Interval bounds) { return most(abs(bounds.lower), abs(bounds.upper)); }

/// A value with no bound on either side may be undefined, and then so is all that follows from it.
inline Expr isDefined(Interval x) { return isFinite(x.lower) | isFinite(x.upper); }

/// Each takes the better of two bounds, and ignores a NaN in either.
inline Expr tighterUpper(Expr a, Expr b) { return select(differs(b, b), a, min(a, b)); }
inline Expr tighterLower(Expr a, Expr b) { return select(differs(b, b), a, max(a, b)); }

inline Line either(Expr condition, Line ifTrue, Line ifFalse) {
  return {select(condition, ifTrue.slope, ifFalse.slope),
          select(condition, ifTrue.intercept, ifFalse.intercept)};
}

struct Centred {
  Expr centre;
  /// It may be short by one rounding.
  Expr radius;

  static Centred of(Interval bounds) {
    const Expr centre = 0.5 * bounds.lower + 0.5 * bounds.upper;
    return {centre, max(bounds.upper - centre, centre - bounds.lower)};
  }

  /// Covers the rounding of the ends too, and of the one sum that gave the centre.
  Interval ends(Rounding rounding) const {
    const Expr reach = (radius + (2 * rounding.unit) * abs(centre)) * rounding.covering(2);
    return {centre - reach, centre + reach};
  }
};

/// The bias of an `approx.linear` or an `approx.offset`, or its remainder.
template <typename Op>
Centred addendOf(const Body &body, Op op, llvm::ArrayRef<Buffers> operands) {
  if (op.getRemainder())
    return Centred::of(boundsIn(body, operands.back()));
  return {body.lookup(op.getBiasAttr()), body.lookup(op.getBiasRadiusAttr())};
}

/// `error`, or a NaN if a value of this size may make a deployed network overflow.
inline Expr unlessBeyond(std::optional<double> limit, Expr size, Expr error) {
  return limit ? select(size <= *limit, error, NAN) : error;
}

/// The rounding of a linear layer, which is the same for boxes and zonotopes: with x within r of
/// what was multiplied, whose size is at most m, the product is within
/// |W| ((1 + slack) r + share * m).
class AffineError {
public:
  AffineError(mlir::Operation *layer, Grid grid, mlir::ArrayAttr terms, bool hasRows = false);

  double shareOf(net::TermAttr term, int64_t roundings) const {
    return rounding.ofSum(roundings) + rounding.ofWeights(term);
  }

  /// The bracket for one term, in sums of `roundings`. It is 0 only if r and m are.
  Expr operand(net::TermAttr term, Expr r, Expr m, int64_t roundings) const;
  Expr operand(net::TermAttr term, Expr r, Expr m) const { return operand(term, r, m, depth); }

  /// What the region's ball adds to the brackets' product, if each of its weights counts `share`.
  Expr ofBall(const Body &body, llvm::function_ref<double(net::TermAttr)> share) const;

  /// The bias, with the radius of the whole layer given the brackets' product with |W|.
  Centred bias(Centred addend, Expr product) const {
    const Expr own = addend.radius + rounding.unit * abs(addend.centre) + rounding.tiny;
    return {addend.centre, (product + own) * rounding.covering(depth + 12)};
  }

  Rounding rounding;
  int64_t depth;

private:
  Grid grid;
  mlir::ArrayAttr terms;
  std::optional<double> limit;
};

} // namespace approx
