#include "analyses/radius/Stationary.h"

namespace approx::runtime {

Stationary::Stationary(const approx_region &region, int64_t index, std::vector<double> form,
                       Bracket bracket)
    : SlopeSearch(region, index), form(std::move(form)),
      objective{this->form.data(), APPROX_FLOAT64, 1, std::ssize(this->form), 0},
      bracket(std::move(bracket)) {
  query.about.objective = &objective;
  query.about.rows = {0};
}

std::optional<double> Stationary::nextRadius() {
  if (atCenter.rows == 0)
    return 0;
  return provedRadius < 0 ? std::nullopt : bracket.next();
}

void Stationary::absorb() {
  if (radius == 0)
    atCenter = query.bounds;
  bool keepsASign = false;
  double kept = -HUGE_VAL; // The largest share of its size at the centre that an entry has left.
  for (int64_t input = 0; input < atCenter.columns; ++input) {
    const Interval entry = query.bounds.at(0, input);
    const Interval center = atCenter.at(0, input);
    keepsASign |= entry.mignitude() > 0;
    if (center.mignitude() > 0)
      kept = std::max(kept, (center.lower > 0 ? entry.lower : -entry.upper) / center.mignitude());
  }
  if (keepsASign)
    provedRadius = std::max(provedRadius, radius);
  if (radius > 0)
    bracket.learn(radius, keepsASign, 1 - kept);
}

} // namespace approx::runtime
