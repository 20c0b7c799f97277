#include "analyses/radius/BoundSearch.h"

#include "exec/Policy.h"

namespace approx::runtime {

BoundSearch::BoundSearch(const approx_region &region, int64_t index, int64_t label,
                         std::vector<Rival> rivals, approx_precision precision)
    : region(region), rivals(std::move(rivals)), provedFor(this->rivals.size(), -1),
      mayUseF64(precision == APPROX_PRECISION_AUTO) {
  this->region.eps = {&radius, APPROX_FLOAT64, 1, 1, 0};
  query.region = &this->region;
  query.index = index;
  query.label = label;
  query.onlyLower = true;
  query.precision = mayUseF64 ? APPROX_PRECISION_F32 : precision;
}

void BoundSearch::reopen(double failed, double ceiling, double tolerance) {
  bracket.emplace(std::max(proved(), 0.0), failed, ceiling, tolerance);
}

Query *BoundSearch::nextQuery() {
  if (!bracket || (status != APPROX_ENDING_DONE && status != APPROX_ENDING_MEMORY))
    return nullptr;
  if (isCenterSettled) {
    const std::optional<double> next = proved() < 0 ? std::nullopt : bracket->next();
    if (!next)
      return nullptr;
    radius = *next;
  }
  query.rows.clear();
  for (size_t i = 0; i < rivals.size(); ++i)
    if (provedFor[i] < radius || radius == 0)
      query.rows.push_back(rivals[i].output);
  return &query;
}

void BoundSearch::learn() {
  const double before = proved();
  double loss = 0;
  for (size_t i = 0, row = 0; row < query.rows.size(); ++i) {
    if (rivals[i].output != query.rows[row])
      continue;
    const double lower = query.lower[row++];
    loss = std::max(loss, lower > 0 || rivals[i].margin > 0 ? 1 - lower / rivals[i].margin : 1);
    if (lower > 0)
      provedFor[i] = std::max(provedFor[i], radius);
  }
  runs += query.ran.method != 0;
  if (proved() > before || (proved() <= 0 && query.ran.method != 0))
    provedBy = query.ran;
  if (query.status != APPROX_ENDING_DONE)
    status = query.status;

  if (isCenterSettled && bracket)
    bracket->learn(radius, proved() >= radius, loss);
  else if (mayUseF64 && query.precision == APPROX_PRECISION_F32 &&
           !float32Serves(Use::Reported, 1, loss))
    query.precision = APPROX_PRECISION_F64;
  else
    isCenterSettled = true;
}

} // namespace approx::runtime
