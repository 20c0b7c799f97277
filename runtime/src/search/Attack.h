// Projected gradient descent on linear forms of the outputs. It only suggests points: nothing here
// has an error bound, so a caller confirms what it finds.
#pragma once

#include "analyses/Analyses.h"
#include "exec/Supervisor.h"

namespace approx::runtime {

/// Where an attack may go: within a box, and within some distance of a centre in that box.
struct Arena {
  std::vector<double> center;
  std::vector<double> low;
  std::vector<double> high;
  int32_t norm = APPROX_NORM_INF;

  double distanceTo(std::span<const double> point) const;

  /// Moves a point to within the box and that distance.
  void project(std::span<double> point, double radius) const;
};

/// A point that seeks to lower `form` times the outputs.
struct Climber {
  std::vector<double> form;
  std::vector<double> point;
  double value = 0;
  std::vector<double> gradient; ///< Zero wherever the box blocks the way down.
  std::vector<double> outputs;

  /// How much `value` falls for each unit of distance, in the best direction.
  double steepness(const Arena &arena) const;

  /// Takes a step of about this length in that direction, and projects.
  void descend(const Arena &arena, double length, double radius);
};

class Attack {
public:
  Attack(const approx_verifier &verifier, Supervisor &supervisor, int worker)
      : supervisor(supervisor), worker(worker), batch(gradientProgram(verifier)) {}

  /// Sets each value and gradient. False if the call has been stopped.
  bool evaluate(const Arena &arena, std::span<Climber *const> climbers);

private:
  Supervisor &supervisor;
  int worker;
  Batch batch;
};

} // namespace approx::runtime
