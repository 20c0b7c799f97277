#include "Elementwise.h"

#include "Gates.h"
#include "Masks.h"
#include "Norms.h"
#include "Refusal.h"
#include "approx/Support/Rounding.h"

namespace approx::importer {
namespace {

/// Neither a maximum nor a minimum moves further than its arguments do.
Tensor chooseConstants(const Tensor &a, const Tensor &b, double (*choose)(double, double)) {
  return combineConstants(a.type(), a, b, [&](Real x, Real y) {
    const bool isClear = std::abs(x.value - y.value) > 2 * (x.error + y.error);
    const double value = choose(x.value, y.value);
    return isClear ? (value == x.value ? x : y) : Real{value, std::max(x.error, y.error)};
  });
}

/// max(a, b) = a + relu(b - a) for `sign` 1, and min(a, b) = a - relu(a - b) for -1.
Tensor extremum(Emitter &emit, const Tensor &a, const Tensor &b, double sign) {
  if (a.isConstant() && b.isConstant())
    return sign > 0 ? chooseConstants(a, b, std::fmax) : chooseConstants(a, b, std::fmin);
  // Intervals lose nothing when the operand that occurs twice is the constant.
  if (b.isConstant())
    return extremum(emit, b, a, sign);
  if (const std::optional<double> limit = uniformValue(a))
    return emit.broadcast(sign > 0 ? clipped(emit, b, *limit, kInfinity)
                                   : clipped(emit, b, -kInfinity, *limit),
                          broadcastDims(a.dims(), b.dims()));
  const auto [base, other] = hasMask(a, -sign) ? std::tie(b, a) : std::tie(a, b);
  requireNoMask(base, -sign);
  const Tensor lead = emit.sum({{other, Tensor::scalar({sign})}, {base, Tensor::scalar({-sign})}});
  return emit.sum({{base}, {emit.activate(lead, "relu"), Tensor::scalar({sign})}});
}

} // namespace

std::optional<double> uniformValue(const Tensor &x) {
  if (!x.isConstant() || x.count() == 0 || !x.elements().isExact() ||
      !llvm::all_equal(x.elements().values()))
    return std::nullopt;
  return x.elements()[0].value;
}

std::optional<Tensor> argumentOf(const Tensor &x, llvm::StringRef function) {
  auto op = x.isConstant() ? nullptr : x.value().getDefiningOp<net::ActivationOp>();
  if (!op || op.getFunction().getFunction() != function)
    return std::nullopt;
  return Tensor::variable(op.getInput(), x.dims(), x.positions());
}

bool isSame(const Tensor &a, const Tensor &b) {
  if (a.isConstant() || b.isConstant())
    return a.isConstant() && b.isConstant() && a.dims() == b.dims() &&
           &a.elements() == &b.elements();
  return a.value() == b.value() && a.dims() == b.dims() && a.positions() == b.positions();
}

Tensor scaledBy(Emitter &emit, const Tensor &x, Real factor) {
  return factor == Real{1} ? x : emit.sum({{x, Tensor::scalar(factor)}});
}

Tensor negated(Emitter &emit, const Tensor &x) { return scaledBy(emit, x, {-1}); }

Tensor clipped(Emitter &emit, const Tensor &x, double low, double high) {
  if (std::min(low, high) == kInfinity || high == -kInfinity)
    refuse("Its result is infinite, so the model defines no real function. Check its limits.");
  if (low == -kInfinity && high == kInfinity)
    return x;
  if (x.isConstant())
    return minimum(emit, maximum(emit, x, Tensor::scalar({std::min(low, high)})),
                   Tensor::scalar({high}));
  return low == 0 && high == kInfinity ? emit.activate(x, "relu")
                                       : emit.activate(x, "clip", {low, high});
}

Tensor maximum(Emitter &emit, const Tensor &a, const Tensor &b) { return extremum(emit, a, b, 1); }

Tensor minimum(Emitter &emit, const Tensor &a, const Tensor &b) { return extremum(emit, a, b, -1); }

Tensor multiplied(Emitter &emit, const Tensor &a, const Tensor &b) {
  if (a.isConstant() || b.isConstant())
    return emit.sum(b.isConstant() ? Scaled{a, b} : Scaled{b, a});
  if (isSame(a, b))
    return emit.activate(a, "square");
  for (const auto &[x, gate] : {std::tie(a, b), std::tie(b, a)})
    if (const std::optional<Tensor> gated = asGatedActivation(emit, x, gate))
      return *gated;
  const Dims dims = broadcastDims(a.dims(), b.dims());
  Tensor product = emit.sumsOfProducts(a, broadcastIndices(a.dims(), dims), b,
                                       broadcastIndices(b.dims(), dims), dims);
  for (const auto &[x, factor] : {std::tie(a, b), std::tie(b, a)})
    if (const std::optional<double> limit = limitOfQuotient(x, factor))
      return clipped(emit, product, -*limit, *limit);
  return product;
}

} // namespace approx::importer
