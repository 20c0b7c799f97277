#include "analyses/radius/Integral.h"

#include "numeric/Directed.h"
#include "numeric/MatrixNorms.h"
#include "numeric/Norm.h"
#include "spec/Region.h"

namespace approx::runtime {
namespace {

/// What holds for a ball holds for the smaller ones.
void insertBound(std::vector<double> &bounds, ptrdiff_t place, double bound) {
  bounds.insert(bounds.begin() + place, bound);
  for (size_t i = bounds.size() - 1; i > 0; --i)
    bounds[i - 1] = std::min(bounds[i - 1], bounds[i]);
}

} // namespace

Integral::Integral(const approx_region &region, const Query &margins, Limits limits)
    : SlopeSearch(region, margins.index), rivals(margins.rows), margins(margins.lower),
      limits(limits), constants(rivals.size()), allowances(rivals.size()) {
  query.about.label = margins.label;
  query.about.rows = rivals;
  status = margins.status;
}

double Integral::proved() const {
  double least = HUGE_VAL;
  for (size_t rival = 0; rival < rivals.size(); ++rival)
    least = std::min(least, margins[rival] > 0 ? reach(rival, kNone) : -1);
  return least;
}

double Integral::reach(size_t rival, size_t hopeful) const {
  double margin = margins[rival];
  for (size_t i = 1; i < radii.size(); ++i) {
    const size_t end = hopeful == kAll || hopeful == i ? i - 1 : i;
    const double constant = constants[rival][end];
    margin = addDown(margin, -allowances[rival][end]);
    if (!(margin > 0))
      return radii[i - 1];
    const double left = addDown(margin, -stepUp(constant * addUp(radii[i], -radii[i - 1])));
    if (!(left > 0))
      return std::clamp(addDown(radii[i - 1], stepDown(margin / constant)), radii[i - 1], radii[i]);
    margin = left;
  }
  if (radii.empty())
    return 0;
  return radii.back() + (hopeful == kAll ? margin / constants[rival].back() : 0);
}

std::optional<double> Integral::nextRadius() {
  const double least = proved();
  if (least < 0 || std::ssize(radii) > limits.mostRadii)
    return std::nullopt;
  if (radii.empty())
    return 0;
  double hope = limits.ceiling;
  size_t nearest = 0;
  for (size_t rival = 0; rival < rivals.size(); ++rival) {
    hope = std::min(hope, reach(rival, kAll));
    nearest = reach(rival, kNone) == least ? rival : nearest;
  }
  if (hope <= least * (1 + limits.tolerance))
    return std::nullopt;
  query.about.rows.clear();
  for (size_t rival = 0; rival < rivals.size(); ++rival)
    if (reach(rival, kNone) < hope)
      query.about.rows.push_back(rivals[rival]);
  // Where the network is flat, the hope is far off, and the strides lengthen towards it.
  const double stride = std::max(1.0, 16 * least * std::max(1.0, least));
  const double next = least == radii.back() ? std::min(hope, stride) : cutFor(nearest);
  return std::ranges::binary_search(radii, next) ? std::nullopt : std::optional(next);
}

double Integral::cutFor(size_t rival) const {
  const double least = reach(rival, kNone);
  size_t best = 1;
  double most = -1;
  for (size_t i = 1; i < radii.size() && radii[i - 1] <= least; ++i)
    if (const double hope = reach(rival, i); hope >= most) {
      most = hope;
      best = i;
    }
  const double near = radii[best - 1];
  const double far = radii[best];
  // The constant can grow by orders of magnitude, so a long stretch is cut in proportion.
  const double floor = std::max({near, least, far / 4096});
  return far > 4 * floor ? std::sqrt(floor) * std::sqrt(far) : near / 2 + far / 2;
}

void Integral::absorb() {
  const auto place = std::ranges::lower_bound(radii, radius) - radii.begin();
  radii.insert(radii.begin() + place, radius);
  const std::vector<int64_t> &asked = query.about.rows;
  for (size_t rival = 0, row = 0; rival < rivals.size(); ++rival) {
    double constant = HUGE_VAL;
    double allowance = HUGE_VAL;
    if (row < asked.size() && asked[row] == rivals[rival]) {
      constant =
          rowNormUp(query.bounds, static_cast<int64_t>(row), dualOf(region.norm), query.sums[row]);
      allowance = query.allowances[row];
      ++row;
    }
    insertBound(constants[rival], place, constant);
    insertBound(allowances[rival], place, allowance);
  }
}

} // namespace approx::runtime
