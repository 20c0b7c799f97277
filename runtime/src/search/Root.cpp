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

void Root::earnRefinement(int64_t nodes) {
  constexpr double kFairWorth = 2; // It then takes as long as the splitting does.
  credit += static_cast<double>(nodes) *
            std::clamp(std::pow(worthOfRefinement / kFairWorth, 2), 0.05, 50.0);
}

bool Root::grantsRefinement(const Subproblem &subproblem) {
  constexpr size_t kSplitsApart = 5;
  const Node &node = subproblem.node;
  const auto cost = static_cast<double>(4 * unstable);
  const bool hasFarToGo =
      node.fallPerSplit > 0 && subproblem.excess > std::log2(cost) * node.fallPerSplit;
  if (node.splits.size() < node.refinedSplits + kSplitsApart || !hasFarToGo)
    return false;
  const std::scoped_lock lock(mutex);
  const bool grants = credit >= cost;
  credit -= grants ? cost : 0;
  return grants;
}

void Root::learnRefinement(double splits) {
  const std::scoped_lock lock(mutex);
  worthOfRefinement = std::lerp(worthOfRefinement, std::min(splits, 40.0), 0.3);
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
