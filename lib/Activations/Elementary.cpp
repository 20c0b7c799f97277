#include "approx/Activations/Elementary.h"

#include "Precision.h"
#include "Series.h"

#include <numbers>

namespace approx {
namespace {

/// Of a rising function, from a series that is off by `error` unit roundoffs and `absolute`.
Enclosure rising(Enclosure x, llvm::function_ref<Expr(Expr)> series, double error,
                 double absolute = 0) {
  const Expr lower = series(x.lower);
  if (x.isEstimate)
    return Enclosure::estimate(lower);
  const Precision precision(lower);
  // One unit more pays for rounding the widened end, and a half for what is of second order.
  const double share = (error + 1.5) * precision.unitRoundoff();
  const double floor = 2 * (precision.underflow() + absolute);
  const auto margin = [&](Expr y) { return max(floor / share, abs(y)) * share + floor; };
  const Expr upper = x.isPoint() ? lower : series(x.upper);
  return {lower - margin(lower), upper + margin(upper)};
}

/// Whether `turns` may hold an integer.
Expr holdsInteger(Enclosure turns) {
  // Numbers too large for `nearestInteger` have been widened to more than a whole turn.
  const Expr nearest = series::nearestInteger(0.5 * (turns.lower + turns.upper));
  return !(turns.upper - turns.lower < 1) | ((turns.lower <= nearest) & (nearest <= turns.upper));
}

/// sin(x + halfTurns * pi)
Enclosure wave(Enclosure x, double halfTurns) {
  const auto at = [&](Expr point) {
    const Enclosure y = rising(
        {point, point, false, x.isEstimate}, [&](Expr t) { return series::sin(t, halfTurns); },
        series::kSineError, series::kSineReductionError);
    const Expr isNear = abs(point) <= series::kSineReach;
    if (x.isEstimate)
      return Enclosure::estimate(select(isNear, y.lower, NAN));
    const Expr more = series::kFarSineError * abs(point);
    return select(isNear, y, Enclosure{roundedDown(y.lower - more), roundedUp(y.upper + more)});
  };
  if (x.isPoint())
    return within(at(x.lower), -1, 1);
  const Enclosure ends = hull(at(x.lower), at(x.upper));
  const Enclosure turns = x * x.about(std::numbers::inv_pi / 2) + halfTurns / 2;
  return within({select(holdsInteger(turns + 0.25), -1, ends.lower),
                 select(holdsInteger(turns - 0.25), 1, ends.upper)},
                -1, 1);
}

/// By repeated squaring.
Enclosure naturalPower(Enclosure x, double exponent) {
  if (exponent < 2)
    return exponent == 0 ? x.like(1) : x;
  const Enclosure even = square(naturalPower(x, std::floor(exponent / 2)));
  return std::fmod(exponent, 2) == 0 ? even : x * even;
}

} // namespace

Enclosure exp(Enclosure x) {
  return within(rising(x, series::exp, series::kExpError), 0, kInfinity);
}

Enclosure expm1(Enclosure x) {
  return within(rising(x, series::expm1, series::kExpm1Error), -1, kInfinity);
}

Enclosure log(Enclosure x) {
  Enclosure result = rising(x, series::log, series::kLogError);
  // Any number is above log 0. A finite one lets a power of 0 come out as 0.
  if (!x.isEstimate)
    result.upper = select(equals(x.upper, 0), -1e30, result.upper);
  return result;
}

Enclosure tanh(Enclosure x) { return within(rising(x, series::tanh, series::kTanhError), -1, 1); }

Enclosure sigmoid(Enclosure x) {
  return within(rising(x, series::sigmoid, series::kSigmoidError), 0, 1);
}

Enclosure softplus(Enclosure x) {
  return within(rising(x, series::softplus, series::kSoftplusError), 0, kInfinity);
}

Enclosure erf(Enclosure x) { return within(rising(x, series::erf, series::kErfError), -1, 1); }

Enclosure erfc(Enclosure x) {
  return within(rising(-x, [](Expr t) { return series::erfc(-t); }, series::kErfError), 0, 2);
}

Enclosure atan(Enclosure x) { return rising(x, series::atan, series::kAtanError); }

Enclosure sin(Enclosure x) { return wave(x, 0); }
Enclosure cos(Enclosure x) { return wave(x, 0.5); }

Enclosure pow(Enclosure x, double exponent) {
  if (std::abs(exponent) == 0.5)
    return exponent > 0 ? sqrt(x) : 1 / sqrt(x);
  if (std::fmod(exponent, 1) != 0)
    return exp(exponent * log(x));
  return naturalPower(exponent < 0 ? 1 / x : x, std::abs(exponent));
}

} // namespace approx
