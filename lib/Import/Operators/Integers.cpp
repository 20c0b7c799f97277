#include "Integers.h"

#include "Elementwise.h"
#include "Filter.h"
#include "Steps.h"
#include "approx/Support/Table.h"

namespace approx::importer {
namespace {

/// Whether it is an activation that is zero wherever it is defined.
bool isZero(mlir::Value value) {
  if (auto reorder = value.getDefiningOp<net::ReorderOp>())
    return isZero(reorder.getInput());
  auto op = value.getDefiningOp<net::ActivationOp>();
  return op && llvm::is_contained({"clip", "truncate"}, op.getFunction().getFunction()) &&
         op.getFunction().parameters() == std::vector{0.0, 0.0};
}

/// Offsets stay far from overflow, and a float64 holds their sums.
bool isSmallInteger(double x) { return x == std::floor(x) && std::abs(x) < 0x1p40; }

/// In terms of the neuron that its op reads, if that is a shift.
std::optional<Shift> lastShiftTo(Neuron neuron) {
  if (auto reorder = neuron.value.getDefiningOp<net::ReorderOp>())
    return Shift{
        {reorder.getInput(), static_cast<int32_t>(Table(reorder.getOrder())[neuron.index])}, 1, 0};
  auto op = neuron.value.getDefiningOp<net::LinearOp>();
  if (!op || op.getBiasRadius())
    return std::nullopt;
  const double bias =
      op.getBias() ? Table(op.getBiasAttr())[neuron.index % op.getBiasAttr().getNumElements()] : 0;
  if (!isSmallInteger(bias))
    return std::nullopt;
  Shift shift{{}, 0, static_cast<int64_t>(bias)};
  const int64_t channels = net::shapeOf(op).channels;
  const int64_t channel = neuron.index % channels;
  for (const auto [input, term] :
       llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>())) {
    if (isZero(input))
      continue;
    if (!term.isDiagonal() || term.relativeError() != 0)
      return std::nullopt;
    for (const net::Edge &edge : term.edgeList()) {
      if (edge.output != neuron.index / channels)
        continue;
      const double weight = Table(term.getMatrices())[edge.matrix * channels + channel];
      if (shift.sign != 0 || std::abs(weight) != 1)
        return std::nullopt;
      shift.origin = {input, static_cast<int32_t>(edge.input * channels + channel)};
      shift.sign = static_cast<int64_t>(weight);
    }
  }
  return shift;
}

} // namespace

Tensor countingFrom(int64_t first, int64_t count, int64_t step) {
  Dims numbers(countOf({count}));
  for (auto [index, number] : llvm::enumerate(numbers))
    number = first + static_cast<int64_t>(index) * step;
  return Tensor::integers(numbers);
}

// Scaled to within (-1, 1) and truncated, it is on one step wherever it is defined.
Tensor zeroWithin(Emitter &emit, const Tensor &x, Whole least, Whole most) {
  const Real width = exactly(most - least + 1);
  const Tensor share = emit.sum(
      {{x, Tensor::scalar(Real{2} / width)}, {Tensor::scalar(-exactly(least + most) / width)}});
  return emit.activate(share, "truncate", {0.0, 0.0});
}

Tensor zeroWhereDefined(Emitter &emit, llvm::ArrayRef<Tensor> variables) {
  std::vector<Scaled> parts;
  for (const Tensor &x : variables) {
    Filter total(x.count(), 1);
    for (int32_t at = 0; at < x.count(); ++at)
      total.add(0, at, {1});
    parts.push_back({applyFilters(emit, x.reshaped({x.count()}), {{0, total}}).reshaped({})});
  }
  // An undefined value may be infinite, and that less itself is a NaN.
  const Tensor sum = emit.sum(parts);
  return emit.activate(emit.sum({{sum}, {sum, Tensor::scalar({-1})}}), "clip", {0.0, 0.0});
}

Tensor asIntegers(Emitter &emit, const Tensor &x, ElementType type) {
  const auto [least, most] = type.range();
  return emit.sum({{x}, {zeroWithin(emit, x, least, most)}}).withType(type);
}

Tensor positionsAlong(Emitter &emit, const Tensor &indices, int64_t size) {
  if (indices.type().isFloat() || size == 0)
    refuse("Its indices must be integers, and the axis that they index must not be empty.");
  return emit
      .sum({{indices},
            {isGreater(emit, Tensor::scalar({}, kInt64), indices), Tensor::scalar(exactly(size))},
            {zeroWithin(emit, indices, -size, size - 1)}})
      .withType(kInt64);
}

Tensor distancesFrom(Emitter &emit, const Tensor &x, int64_t first, int64_t count) {
  return emit.activate(emit.sum({{x.reshaped(joined(x.dims(), {1}))},
                                 {countingFrom(first, count), Tensor::scalar({-1})}}),
                       "abs");
}

Tensor isZeroDistance(Emitter &emit, const Tensor &distances) {
  return isGreater(emit, Tensor::scalar({1}, kInt64), distances.withType(kInt64));
}

Shift shiftOf(const Tensor &x, int64_t element) {
  Shift shift{{x.value(), x.positions()[element]}, 1, 0};
  while (const std::optional<Shift> step = shift.sign ? lastShiftTo(shift.origin) : std::nullopt) {
    const int64_t offset = shift.offset + shift.sign * step->offset;
    if (!isSmallInteger(static_cast<double>(offset)))
      break;
    shift = {step->origin, shift.sign * step->sign, offset};
  }
  return shift;
}

Tensor shiftedRange(Emitter &emit, const Tensor &start, const Tensor &limit, const Tensor &step) {
  const std::optional<double> stride = uniformValue(step);
  if (!start.isConstant() && !limit.isConstant() && !start.type().isFloat() && start.count() == 1 &&
      limit.count() == 1 && stride && *stride != 0 && isSmallInteger(*stride)) {
    const Shift from = shiftOf(start, 0);
    const Shift to = shiftOf(limit, 0);
    if (from.origin == to.origin && from.sign == to.sign) {
      const auto delta = static_cast<int64_t>(*stride);
      const int64_t count =
          std::max<int64_t>(0, llvm::divideCeilSigned(to.offset - from.offset, delta));
      return emit
          .sum({{start.reshaped({})},
                {countingFrom(0, count, delta)},
                {zeroWhereDefined(emit, limit)}})
          .withType(start.type());
    }
  }
  refuse("Its length may depend on the model's input, and a verifier needs every size to be known\n"
         "when it is compiled. Write it as an integer start plus a constant range.");
}

} // namespace approx::importer
