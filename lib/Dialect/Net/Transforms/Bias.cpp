#include "Bias.h"

#include "ErrorBounds.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::net {
namespace {

void add(Ball &sum, Ball other) {
  sum = {sum.centre + other.centre,
         addUp(addUp(sum.radius, other.radius), additionError(sum.centre, other.centre))};
}

Ball times(Ball ball, double weight, double slack) {
  const double spread =
      addUp(ball.radius, multiplyUp(slack, addUp(std::abs(ball.centre), ball.radius)));
  return {ball.centre * weight,
          addUp(multiplyUp(std::abs(weight), spread), productError(ball.centre, weight))};
}

/// One site's channels times one of `term`'s matrices.
Bias imageOfSite(TermAttr term, int64_t matrix, ArrayRef<Ball> site) {
  const Table weights(term.getMatrices());
  const double slack = term.relativeError();
  const int64_t outputs = term.outputChannels();
  const bool isDiagonal = term.isDiagonal();
  Bias image(outputs);
  for (auto [input, ball] : llvm::enumerate(site)) {
    if (ball == Ball())
      continue;
    if (isDiagonal) {
      image[input] = times(ball, weights[matrix * outputs + input], slack);
      continue;
    }
    const int64_t row = (matrix * site.size() + input) * outputs;
    for (int64_t output = 0; output < outputs; ++output)
      add(image[output], times(ball, weights[row + output], slack));
  }
  return image;
}

void readTable(ElementsAttr attribute, double Ball::*field, Bias &bias) {
  if (!attribute)
    return;
  const Table table(attribute);
  for (auto [neuron, ball] : llvm::enumerate(bias))
    ball.*field = table[neuron % table.size()];
}

bool isSameAtAllSites(const Bias &bias, size_t channels, auto field) {
  return std::ranges::equal(ArrayRef(bias).drop_front(channels), ArrayRef(bias).drop_back(channels),
                            {}, field, field);
}

} // namespace

Bias readBias(LinearOp op) {
  Bias bias(shapeOf(op).neurons());
  readTable(op.getBiasAttr(), &Ball::centre, bias);
  readTable(op.getBiasRadiusAttr(), &Ball::radius, bias);
  return bias;
}

void writeBias(LinearOp op, const Bias &bias) {
  Shape shape = shapeOf(op);
  if (isSameAtAllSites(bias, shape.channels, &Ball::centre))
    shape.sites = 1;
  std::vector<double> centres(shape.neurons());
  std::vector<double> radii(shape.neurons());
  for (auto [neuron, ball] : llvm::enumerate(bias)) {
    const size_t at = neuron % centres.size();
    centres[at] = ball.centre;
    if (ball.radius > radii[at] || std::isnan(ball.radius))
      radii[at] = ball.radius;
  }
  const auto isZero = [](double value) { return value == 0; };
  const auto tableOf = [&](ArrayRef<double> values) {
    return makeTable(op.getContext(), {shape.sites, shape.channels}, values);
  };
  const bool isExact = llvm::all_of(radii, isZero);
  op.setBiasAttr(isExact && llvm::all_of(centres, isZero) ? ElementsAttr() : tableOf(centres));
  op.setBiasRadiusAttr(isExact ? ElementsAttr() : tableOf(radii));
}

LogicalResult addImage(TermAttr term, const Bias &input, Bias &sum) {
  if (llvm::all_of(input, [](Ball ball) { return ball == Ball(); }))
    return success();
  const int64_t inputs = term.inputChannels();
  const int64_t outputs = term.outputChannels();
  // A convolution of a bias that all sites share needs one product for each tap.
  const bool isShared = isSameAtAllSites(input, inputs, std::identity());
  std::vector<Bias> images(term.getMatrices().getShapedType().getDimSize(0));
  for (const Edge &edge : term.edgeList()) {
    Bias &image = images[edge.matrix];
    if (image.empty() || !isShared)
      image = imageOfSite(term, edge.matrix, ArrayRef(input).slice(edge.input * inputs, inputs));
    for (auto [channel, ball] : llvm::enumerate(image))
      add(sum[edge.output * outputs + channel], ball);
  }
  return success(llvm::all_of(
      sum, [](Ball ball) { return std::isfinite(ball.centre) && std::isfinite(ball.radius); }));
}

} // namespace approx::net
