// The part of the emitter that adds an engine's errors, other than those of sums.
#include "Emitter.h"

#include "Engine.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;

namespace approx::importer {

Tensor Emitter::rounded(const Tensor &x, ElementType type) {
  if (!isDeployed || x.isConstant())
    return x;
  const llvm::SaveAndRestore during(rounding, std::optional(type));
  return sum({{x}}).withType(x.type());
}

double Emitter::errorOf(double units) const {
  return rounding ? shareOfUnits(units * rounding->unit()) : 0;
}

Tensor Emitter::perturbed(const Tensor &y, const Accuracy &accuracy, const Tensor *argument) {
  if (!rounding || y.isConstant() ||
      accuracy.relative + accuracy.absolute + accuracy.ofArgument == 0)
    return y;
  const double leastNormal = rounding->leastNormal();
  // A weight that is next to nothing, and known far less well, adds an error alone.
  constexpr double kNextToNothing = 0x1p-24;
  const Shape shape = net::shapeOf(y.value());
  const Indices elementAt = inverse(y.positions());
  std::vector<Term> terms{diagonalTerm({y}, y, elementAt)};
  terms.back().slack = errorOf(accuracy.relative);
  if (accuracy.ofArgument > 0) {
    const Tensor weight = Tensor::scalar({errorOf(accuracy.ofArgument) * kNextToNothing});
    terms.push_back(diagonalTerm({broadcast(*argument, y.dims()), weight}, y, elementAt));
    terms.back().slack = 1 / kNextToNothing + 1;
  }
  const Real floor{0, errorOf(accuracy.absolute) + kFunctionUnits * leastNormal};
  return Tensor::variable(
      linear(std::move(terms), shape, Reals(std::vector(shape.channels, floor))), y.dims(),
      y.positions());
}

// An engine takes off the largest score, or in the end adds it to the logarithm, and errs by a
// share of it. That score is at most the result's size, plus this one's, plus the logarithm of the
// count.
Accuracy Emitter::accuracyOfSoftmax(int64_t classes) {
  const auto count = static_cast<double>(classes);
  return {kFunctionUnits, count + kFunctionUnits * (2 + std::log(count)), 4};
}

} // namespace approx::importer
