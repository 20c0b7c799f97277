#include "Masks.h"

#include "Refusal.h"
#include "approx/Support/Table.h"

namespace approx::importer {
namespace {

/// Beside a number of this size, float64 loses 2e-10.
constexpr double kLarge = 0x1p20;
/// And here, 4e-6.
constexpr double kVast = 0x1p34;

/// For each neuron, about the constant that the last few sums and scalings have added to it.
std::vector<double> constantsIn(mlir::Value value, int depth = 4) {
  const Shape shape = net::shapeOf(value);
  std::vector<double> sums(shape.neurons());
  if (auto reorder = value.getDefiningOp<net::ReorderOp>()) {
    const std::vector<double> before = constantsIn(reorder.getInput(), depth);
    for (auto [sum, from] : llvm::zip(sums, Table(reorder.getOrder()).toVector<int32_t>()))
      sum = before[from];
  }
  auto linear = value.getDefiningOp<net::LinearOp>();
  if (!linear || depth == 0)
    return sums;
  if (linear.getBiasAttr())
    for (const Table bias(linear.getBiasAttr()); auto [neuron, sum] : llvm::enumerate(sums))
      sum = bias[static_cast<int64_t>(neuron) % bias.size()];
  for (auto [input, term] :
       llvm::zip(linear.getInputs(), linear.getTerms().getAsRange<net::TermAttr>())) {
    if (!term.isDiagonal())
      continue;
    const std::vector<double> before = constantsIn(input, depth - 1);
    const Table weights(term.getMatrices());
    for (const net::Edge &edge : term.edgeList())
      for (int64_t channel = 0; channel < shape.channels; ++channel)
        sums[edge.output * shape.channels + channel] +=
            weights[edge.matrix * shape.channels + channel] *
            before[edge.input * shape.channels + channel];
  }
  return sums;
}

} // namespace

Indices masksLast(const Tensor &x, int64_t axis) {
  if (x.isConstant())
    return {};
  const std::vector<double> constants = constantsIn(x.value());
  if (*llvm::min_element(constants) > -kLarge)
    return {};
  const int64_t length = x.dims()[axis];
  const int64_t step = stridesOf(x.dims())[axis];
  const auto depthOf = [&](int32_t at) { return std::max(-constants[x.positions()[at]], kLarge); };
  Indices order(x.count());
  for (int64_t line = 0; line < x.count() / length; ++line) {
    const Indices places =
        stridedIndices({length}, {step}, line / step * step * length + line % step);
    Indices sorted = places;
    std::ranges::stable_sort(sorted, {}, depthOf);
    for (const auto [place, element] : llvm::zip(places, sorted))
      order[place] = element;
  }
  return order;
}

Tensor withMasksLast(const Tensor &x, int64_t axis) {
  const Indices order = masksLast(x, axis);
  return order.empty() ? x : x.gathered(x.dims(), order);
}

bool hasMask(const Tensor &x, double sign) {
  return llvm::any_of(x.isConstant() ? x.elements().values() : constantsIn(x.value()),
                      [&](double added) { return sign * added > kVast; });
}

void requireNoMask(const Tensor &x, double sign) {
  if (!x.isConstant() && hasMask(x, sign))
    refuse(
        "It compares values that differ by a vast constant, and rounding would lose the others.\n"
        "Mask with a number such as 1e9.");
}

} // namespace approx::importer
