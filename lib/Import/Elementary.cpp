#include "Elementary.h"

#include "Refusal.h"
#include "approx/Support/Rounding.h"

#include <llvm/ADT/StringSwitch.h>

namespace approx::importer {
namespace {

using Wide = long double;

/// The C library is good to a few units in the last place of a `Wide`, which is finer than that of
/// a double by a factor of 2048 or more. So its error is below that of narrowing the result.
Real narrowed(Wide y) {
  static_assert(std::numeric_limits<Wide>::digits >= 64);
  const auto value = static_cast<double>(y);
  return {value, roundedUp(2 * kUnitRoundoff * std::abs(value))};
}

/// For a function whose slope is nowhere above `Steepest`. An odd one keeps zero exact.
template <Wide (*Function)(Wide), int Steepest = 1>
Real gentle(Real x) {
  const Wide y = Function(x.value);
  return (x.value == 0 && y == 0 ? Real{} : narrowed(y)) + Real{0, Steepest * x.error};
}

Real arcsine(Real x) {
  const auto [low, high] = extremesOf(x);
  if (low < -1 || high > 1)
    refuse("It takes the arcsine of a number beyond 1. Check the model's constants.");
  return hullOf(narrowed(std::asin(Wide{low})), narrowed(std::asin(Wide{high})));
}

Wide sigmoid(Wide x) { return 1 / (1 + std::exp(-x)); }
Wide softplus(Wide x) { return std::max<Wide>(x, 0) + std::log1p(std::exp(-std::abs(x))); }

} // namespace

Real exponential(Real x) {
  if (x == Real{})
    return {1};
  const Real spread = x.error == 0 ? Real{} : narrowed(std::expm1(Wide{x.error}));
  return narrowed(std::exp(Wide{x.value})) *
         (Real{1} + Real{0, spread.value} + Real{0, spread.error});
}

Real logarithm(Real x) {
  if (!(x.value > x.error))
    refuse("It takes the logarithm of a number that is not positive. Check the model's constants, "
           "and export it again.");
  const Real steepest = Real{1} / x;
  const Real moved = Real{0, x.error} * steepest;
  return x == Real{1} ? Real{} : narrowed(std::log(Wide{x.value})) + moved;
}

Real raised(Real base, Real exponent) {
  constexpr int kLargestExponent = 64;
  const double halves = 2 * std::abs(exponent.value);
  if (exponent.error != 0 || halves != std::floor(halves) || halves > 2 * kLargestExponent)
    return base == Real{} && exponent.value > exponent.error
               ? base
               : exponential(exponent * logarithm(base));
  Real power = static_cast<int>(halves) % 2 == 1 ? squareRoot(base) : Real{1};
  for (int count = static_cast<int>(halves) / 2; count > 0; --count)
    power = power * base;
  return exponent.value < 0 ? Real{1} / power : power;
}

RealFunction foldingOf(llvm::StringRef activation) {
  return llvm::StringSwitch<RealFunction>(activation)
      .Case("abs", [](Real x) { return x.value < 0 ? -x : x; })
      .Case("asin", arcsine)
      .Case("atan", gentle<std::atan>)
      .Case("cos", gentle<std::cos>)
      .Case("erf", gentle<std::erf, 2>)
      .Case("exp", exponential)
      .Case("log", logarithm)
      .Case("reciprocal", [](Real x) { return Real{1} / x; })
      .Case("relu",
            [](Real x) {
              return x.value <= -x.error ? Real{} : Real{std::max(x.value, 0.0), x.error};
            })
      .Case("sigmoid", gentle<sigmoid>)
      .Case("sin", gentle<std::sin>)
      .Case("softplus", gentle<softplus>)
      .Case("sqrt", squareRoot)
      .Case("square", [](Real x) { return x * x; })
      .Case("tanh", gentle<std::tanh>)
      .Default(nullptr);
}

} // namespace approx::importer
