#include "analyses/segment/Levels.h"

#include "numeric/Directed.h"

#include <bit>
#include <numeric>

namespace approx::runtime {
namespace {

constexpr size_t kSearchedTogether = 256;
constexpr size_t kMostRemembered = 4096;

/// Bisects the float64 values themselves, so that 64 steps leave two neighbours.
struct Bisection {
  static constexpr int64_t kInfinite = std::bit_cast<int64_t>(HUGE_VAL);

  double next() const {
    const int64_t place = std::midpoint(left, right);
    return place < 0 ? -std::bit_cast<double>(-place) : std::bit_cast<double>(place);
  }

  /// A bound is a NaN only where it overflows, so then the answer lies towards zero.
  void step(double bound, double threshold) {
    const bool isPast = std::isnan(bound) ? next() > 0 : bound > threshold;
    (isPast ? right : left) = std::midpoint(left, right);
  }

  int64_t left = -kInfinite;
  int64_t right = kInfinite;
};

} // namespace

std::vector<Levels> LevelFinder::find(std::span<const double> thresholds) {
  if (known.size() > kMostRemembered)
    known.clear();
  std::vector<double> fresh;
  for (const double threshold : thresholds)
    if (known.try_emplace(threshold, Levels{-HUGE_VAL, HUGE_VAL}).second)
      fresh.push_back(threshold);
  for (size_t first = 0; first < fresh.size() && !worker.executor.isStopped();
       first += kSearchedTogether)
    search(std::span(fresh).subspan(first, std::min(kSearchedTogether, fresh.size() - first)));
  std::vector<Levels> levels;
  levels.reserve(thresholds.size());
  for (const double threshold : thresholds)
    levels.push_back(known[threshold]);
  return levels;
}

// Each threshold has two bisections: an even one for its low level, and an odd one for its high.
void LevelFinder::search(std::span<const double> thresholds) {
  std::vector<Bisection> bisections(2 * thresholds.size());
  std::vector<Levels> found(thresholds.size(), {-HUGE_VAL, HUGE_VAL});
  for (int step = 0; step < 64; ++step) {
    const auto write = [&](int64_t i, FinalActivationRecord record) {
      record.input() = bisections[i].next();
    };
    if (worker.run(batch, std::ssize(bisections), write) < std::ssize(bisections))
      return;
    for (int64_t i = 0; i < batch.size(); ++i) {
      const bool isHigh = i % 2 == 1;
      const double given = thresholds[i / 2];
      const double outer = isHigh ? stepUp(given) : stepDown(given);
      const double threshold = given == 0 ? 0 : outer;
      const double bound = isHigh ? batch[i].lower() : batch[i].upper();
      if (std::isfinite(bound) && (isHigh ? bound > threshold : bound <= threshold))
        (isHigh ? found[i / 2].high : found[i / 2].low) = bisections[i].next();
      bisections[i].step(bound, threshold);
    }
  }
  for (size_t i = 0; i < thresholds.size(); ++i)
    known[thresholds[i]] = found[i];
}

} // namespace approx::runtime
