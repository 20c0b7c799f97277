#include "search/Root.h"

namespace approx::runtime::verify {

void PseudoCosts::learn(const Candidate &candidate, double gain) {
  constexpr double kMemoryOfOne = 0.98;
  constexpr double kMemoryOfAll = 0.999;
  if (!std::isfinite(gain) || !(candidate.cost > 0))
    return;
  const auto add = [&](Record &record, double memory) {
    record = {memory * record.gain + gain, memory * record.cost + candidate.cost};
  };
  add(records[candidate.neuron], kMemoryOfOne);
  add(all, kMemoryOfAll);
}

double PseudoCosts::expectedGain(const Candidate &candidate) const {
  constexpr double kWeightOfAverage = 0.3; // In splits.
  if (!(candidate.cost > 0))
    return 0;
  const double average = all.gain > 0 ? all.gain / all.cost : 1;
  const double prior = kWeightOfAverage * candidate.cost;
  const Record &own = records[candidate.neuron];
  const double gain = candidate.cost * (own.gain + prior * average) / (own.cost + prior);
  return std::isnan(gain) ? HUGE_VAL : gain;
}

Root::Root(Subproblem subproblem, LayerBounds layers)
    : whole(std::move(subproblem)), inputLower{whole.box.lower}, inputUpper{whole.box.upper},
      attack{layers.seconds / 4}, tightening{layers.seconds},
      tightest(std::make_shared<LayerBounds>(std::move(layers))) {}

void Root::repeat(Chore &chore, double seconds) const {
  const std::scoped_lock lock(mutex);
  chore.due = secondsSplitting + seconds;
}

size_t Root::words() const {
  return whole.bytes() / sizeof(double) + 2 * (whole.box.size() + layers()->outputs.size()) +
         slots.numbers.size() + 2 * (unstable + layers()->hidden->lower.numbers.size());
}

std::shared_ptr<const LayerBounds> Root::layers() const {
  const std::scoped_lock lock(mutex);
  return tightest;
}

void Root::tighten(LayerBounds tighter) {
  const std::scoped_lock lock(mutex);
  tightest = std::make_shared<LayerBounds>(std::move(tighter));
  ++tightenings;
}

} // namespace approx::runtime::verify
