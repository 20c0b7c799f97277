// Inverts the rising curve that a network ends in, by bisection on bounds of its values.
#pragma once

#include "exec/Worker.h"

#include <map>

namespace approx::runtime {

/// Up to `low` the curve provably does not exceed a threshold, and above `high` it provably does.
/// That also holds for thresholds within half a unit in the last place, unless it is 0.
struct Levels {
  double low;
  double high;
};

/// Serves one worker.
class LevelFinder {
public:
  LevelFinder(const Program &finalActivation, Worker &worker)
      : batch(finalActivation), worker(worker) {}

  /// They are infinite where nothing is proved, as when the call is stopped.
  std::vector<Levels> find(std::span<const double> thresholds);

private:
  void search(std::span<const double> thresholds);

  BatchOf<FinalActivationRecord> batch;
  Worker &worker;
  std::map<double, Levels> known;
};

} // namespace approx::runtime
