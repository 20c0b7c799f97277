#include "Bounds.h"

using namespace mlir;

namespace approx {
namespace {

/// Up to this many products, one running sum is quicker than a sum for each edge, and its error
/// is still a small share of a typical width.
constexpr int64_t kLongestRunningSum = 160;

int64_t depthOfSums(Grid grid, ArrayAttr terms, bool hasRows) {
  using kernel::Summing;
  if (const int64_t running = depthFor(Summing::Running, terms); running <= kLongestRunningSum)
    return running;
  const int64_t byEdge = depthFor(Summing::ByEdge, terms);
  const int64_t byBlock = depthFor(Summing::ByBlock, terms);
  // Blocks cost a little time, and let f32 serve where a wide layer would otherwise need f64.
  return !hasRows && grid.element.isF32() && 2 * byBlock <= byEdge ? byBlock : byEdge;
}

} // namespace

Expr ballOf(const Body &body) {
  const Expr length = body.read("ball");
  return select(length > 0, roundedUp(roundedUp(length).to(body.constant(0).type())), 0);
}

Expr reachOfBall(const Body &body, Grid grid, ArrayAttr terms) {
  const auto dual = [&](bool euclidean) {
    Expr sum = body.constant(Rounding(grid.element).tiny);
    for (const net::TermAttr term : terms.getAsRange<net::TermAttr>())
      sum = roundedUp(sum + body.lookup(net::dualNorms(term, grid, euclidean)));
    return sum;
  };
  const Expr ball = ballOf(body);
  return select(ball > 0, ball * select(isEuclidean(body), dual(true), dual(false)), 0);
}

AffineError::AffineError(Operation *layer, Grid grid, ArrayAttr terms, bool hasRows)
    : rounding(grid.element), depth(depthOfSums(grid, terms, hasRows)), grid(grid), terms(terms),
      limit(net::limitAround(layer)) {}

Expr AffineError::operand(net::TermAttr term, Expr r, Expr m, int64_t roundings) const {
  // The share of m may underflow, and a large weight would make that matter.
  const Expr error =
      scaled(1 + rounding.ofWeights(term), r) + shareOf(term, roundings) * m + rounding.tiny;
  return unlessBeyond(limit, r + m, select(differs(r + m, 0), error, 0));
}

Expr AffineError::ofBall(const Body &body, function_ref<double(net::TermAttr)> share) const {
  const double most =
      *llvm::max_element(llvm::map_to_vector(terms.getAsRange<net::TermAttr>(), share));
  return unlessBeyond(limit, ballOf(body), scaled(most, reachOfBall(body, grid, terms)));
}

} // namespace approx
