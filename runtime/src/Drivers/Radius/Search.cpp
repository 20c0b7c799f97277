#include "Drivers/Radius/Search.h"

namespace approx::runtime {

Search::Search(const approx_region &region, int64_t query, int64_t label, std::vector<Rival> rivals,
               approx_precision precision)
    : region(region), rivals(std::move(rivals)), provedFor(this->rivals.size(), -1),
      mayUseF64(precision == APPROX_PRECISION_AUTO) {
  this->region.eps = {&radius, APPROX_FLOAT64, 1, 1, 0};
  question.region = &this->region;
  question.query = query;
  question.label = label;
  question.onlyLower = true;
  question.precision = mayUseF64 ? APPROX_PRECISION_F32 : precision;
}

void Search::reopen(double failed, double ceiling, double tolerance) {
  bracket.emplace(std::max(proved(), 0.0), failed, ceiling, tolerance);
}

Question *Search::nextQuestion() {
  if (!bracket || (ending != APPROX_ENDING_DONE && ending != APPROX_ENDING_MEMORY))
    return nullptr;
  if (isCenterSettled) {
    const std::optional<double> next = proved() < 0 ? std::nullopt : bracket->next();
    if (!next)
      return nullptr;
    radius = *next;
  }
  question.rows.clear();
  for (size_t i = 0; i < rivals.size(); ++i)
    if (provedFor[i] < radius || radius == 0)
      question.rows.push_back(rivals[i].output);
  return &question;
}

void Search::learn() {
  const double before = proved();
  double loss = 0;
  for (size_t i = 0, row = 0; row < question.rows.size(); ++i) {
    if (rivals[i].output != question.rows[row])
      continue;
    const double lower = question.lower[row++];
    loss = std::max(loss, lower > 0 || rivals[i].margin > 0 ? 1 - lower / rivals[i].margin : 1);
    if (lower > 0)
      provedFor[i] = std::max(provedFor[i], radius);
  }
  runs += question.ran.method != 0;
  if (proved() > before || (proved() <= 0 && question.ran.method != 0))
    provedBy = question.ran;
  if (question.ending != APPROX_ENDING_DONE)
    ending = question.ending;

  if (isCenterSettled && bracket)
    bracket->learn(radius, proved() >= radius, loss);
  else if (mayUseF64 && question.precision == APPROX_PRECISION_F32 && loss * kRoundingsPerWidth > 1)
    question.precision = APPROX_PRECISION_F64;
  else
    isCenterSettled = true;
}

} // namespace approx::runtime
