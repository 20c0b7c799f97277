// Projected gradient descent on linear forms of the outputs. Each search for a point steers it:
// Nearest, Steepest and the Falsifier. It only suggests points: nothing here has an error bound, so
// a caller confirms what it finds.
#pragma once

#include "exec/Worker.h"

namespace approx::runtime {

/// Where an attack may go: within a box, and within some distance of a centre in that box.
struct Arena {
  std::vector<double> center;
  std::vector<double> low;
  std::vector<double> high;
  int32_t norm = APPROX_NORM_INF;
  bool stepsByWidth = false; ///< Whether an l-infinity step is a share of each input's width.

  double distanceTo(std::span<const double> point) const;

  /// Moves a point to within the box and that distance.
  void project(std::span<double> point, double radius) const;
};

/// A point that seeks to lower `form` times the outputs.
struct Climber {
  std::vector<double> form;
  std::vector<double> point;
  double value = 0;
  std::vector<double> gradient; ///< Finite. Whoever steers may change it.
  std::vector<double> outputs;

  /// Sets the gradient to zero wherever the box blocks the way down.
  void dropBlocked(const Arena &arena);

  /// How much `value` falls for each unit of distance, in the best direction.
  double steepness(const Arena &arena) const;

  /// Takes a step of about this length in that direction, and projects.
  void descend(const Arena &arena, double length, double radius = HUGE_VAL);
};

/// Steps that shrink by the same factor each time.
struct Schedule {
  int steps;
  double length; ///< Of the first.
  double decay;
};

class Attack {
public:
  explicit Attack(Worker &worker)
      : worker(worker), batch(programOf(worker.executor.verifier, ProgramId::Gradient)) {}

  /// At each step, evaluates the climbers as one batch, and then calls `steer(climber, length)` for
  /// each. That notes what it has found, and descends. Ends after a step in which some call
  /// returned false. Returns false if the analysis has been stopped.
  template <std::derived_from<Climber> Steered, typename Steer>
  bool climb(std::vector<Steered> &climbers, Schedule schedule, const Steer &steer) {
    std::vector<Climber *> all(climbers.size());
    std::ranges::transform(climbers, all.begin(), [](Steered &climber) { return &climber; });
    for (bool goesOn = !all.empty(); goesOn && schedule.steps-- > 0;) {
      if (!evaluate(all))
        return false;
      for (Steered &climber : climbers)
        goesOn &= steer(climber, schedule.length);
      schedule.length *= schedule.decay;
    }
    return true;
  }

  /// Sets each one's value, outputs and gradient. False if the analysis has been stopped.
  bool evaluate(std::span<Climber *const> climbers);

  const Program &program() const { return batch.signature; }

private:
  Worker &worker;
  BatchOf<GradientRecord> batch;
};

} // namespace approx::runtime
