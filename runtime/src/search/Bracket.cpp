#include "search/Bracket.h"

#include <algorithm>

namespace approx::runtime {

std::optional<double> Bracket::next() const {
  constexpr size_t kMostSamples = 200;
  if (proved >= ceiling || failed <= proved * (1 + tolerance) || samples.size() >= kMostSamples)
    return std::nullopt;
  const size_t count = samples.size();
  const bool isStuck = count > 3 && !(samples.back().width < samples[count - 4].width / 2);
  double radius = count == 0 || isStuck ? NAN : interpolated();
  if (!std::isnormal(radius))
    radius = bisected();
  // A radius nearer than this to either end would not shorten the search.
  const double least = proved * (1 + 0.9 * tolerance);
  const double most = failed / (1 + 0.9 * tolerance);
  radius = std::min(least < most ? std::clamp(radius, least, most) : least, ceiling);
  return radius > proved ? std::optional(radius) : std::nullopt;
}

void Bracket::learn(double radius, bool isProved, double loss) {
  (isProved ? proved : failed) = radius;
  samples.push_back({radius, loss, std::log(failed / proved)});
}

double Bracket::interpolated() const {
  constexpr double kUsualPower = 2;
  const Sample &last = samples.back();
  double power = kUsualPower;
  if (samples.size() > 1) {
    const Sample &before = samples[samples.size() - 2];
    power = std::log(last.loss / before.loss) / std::log(last.radius / before.radius);
  }
  if (!(power > 0))
    return NAN;
  // Aims just past the root, so that both ends close in.
  const double nudge = 1 + (last.radius == proved ? 0.4 : -0.4) * tolerance;
  const double root = nudge * last.radius * std::pow(last.loss, -1 / power);
  return root > proved / 2 && root < 2 * failed ? root : NAN;
}

double Bracket::bisected() const {
  constexpr double kFirstRadius = 0.01;
  // While an end is open, the strides lengthen.
  const double stride = std::ldexp(3, static_cast<int>(samples.size()));
  if (failed == HUGE_VAL)
    return proved > 0 ? proved * stride : kFirstRadius;
  return proved > 0 ? std::sqrt(proved) * std::sqrt(failed) : failed / stride;
}

} // namespace approx::runtime
