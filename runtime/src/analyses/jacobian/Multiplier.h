// Runs the programs of derivatives on one worker, and finds a way to fit them in memory.
#pragma once

#include "analyses/jacobian/JacobianPlan.h"
#include "exec/Parts.h"
#include "exec/Supervisor.h"
#include "spec/JacobianQuery.h"

#include <map>

namespace approx::runtime {

/// A box of vectors, on its way through the Jacobians that a query's slopes allow.
struct Product {
  JacobianQuery *of;
  int64_t index; ///< The row or the column that it stands for.
  Intervals box; ///< One row. Each stage replaces it by its image.
  Query forms;   ///< Its rows, if it has any, are bounded as forms of that image.
};

class Multiplier {
public:
  Multiplier(const JacobianPlan &plan, Supervisor &supervisor, int worker)
      : plan(plan), supervisor(supervisor), worker(worker) {}

  /// With `byIntervals`, nothing is back-substituted.
  void findSlopes(const JacobianQueries &queries, bool byIntervals);

  /// What cannot be done leaves infinite bounds, and sets its query's status.
  void multiply(const Stage &stage, approx_method method, std::span<Product> products);

  /// Call it before a stage that the plan does not need. False if there is no room for it.
  bool admit(const Stage &stage);

private:
  /// Some queries of one program.
  struct Run {
    const approx_program &program;
    int64_t inputs;
    approx_method method;
    int64_t extraArguments;
    std::function<void(size_t slot, std::span<double> record)> write;
    std::function<void(size_t slot, std::span<const double> results)> read;
  };

  void runUntilFit(const Run &run, const JacobianQueries &owners);

  const JacobianPlan &plan;
  Supervisor &supervisor;
  int worker;
  std::map<const approx_program *, Batch> batches;
  std::map<const approx_program *, Parts> parts;
};

} // namespace approx::runtime
