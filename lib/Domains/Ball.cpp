// What an l1 or l2 ball adds to the layer that reads it.
#include "Bounds.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

/// For each neuron, the most that a term can make of a vector of length 1, in the 1-norm or the
/// 2-norm. That is the dual norm of the neuron's weights.
std::vector<double> dualNorms(net::TermAttr term, Shape shape, bool euclidean) {
  const Table weights(term.getMatrices());
  const int64_t rows = term.isDiagonal() ? 1 : term.inputChannels();
  std::vector<double> ofMatrices(weights.size() / rows);
  const auto include = [&](double &norm, double size) {
    norm = euclidean ? roundedUp(norm + size) : std::max(norm, size);
  };
  for (int64_t index = 0; index < weights.size(); ++index) {
    const double weight = std::abs(weights[index]);
    include(ofMatrices[index / (rows * shape.channels) * shape.channels + index % shape.channels],
            euclidean ? roundedUp(weight * weight) : weight);
  }
  std::vector<double> norms(shape.neurons());
  DenseMap<std::pair<int32_t, int32_t>, int64_t> edgesBetween;
  int64_t overlap = 1;
  for (const net::Edge &edge : term.edgeList()) {
    overlap = std::max(overlap, ++edgesBetween[{edge.output, edge.input}]);
    for (int64_t channel = 0; channel < shape.channels; ++channel)
      include(norms[edge.output * shape.channels + channel],
              ofMatrices[edge.matrix * shape.channels + channel]);
  }
  for (double &norm : norms)
    norm =
        roundedUp(static_cast<double>(overlap) * (euclidean ? roundedUp(std::sqrt(norm)) : norm));
  return norms;
}

} // namespace

Expr reachOfBall(Builder &builder, const Body &body, Grid grid, ArrayAttr terms) {
  const auto dual = [&](bool euclidean) {
    Expr sum = body.constant(Rounding(grid.element).tiny);
    for (const net::TermAttr term : terms.getAsRange<net::TermAttr>())
      sum = roundedUp(sum + body.lookup(makeTable(terms.getContext(), {grid.sites, grid.channels},
                                                  dualNorms(term, grid, euclidean))));
    return sum;
  };
  const Options options(builder, body);
  const Expr ball = options.ball();
  return select(ball > 0, ball * select(options.isEuclidean(), dual(true), dual(false)), 0);
}

} // namespace approx
