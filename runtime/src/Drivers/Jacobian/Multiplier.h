// Runs the programs of derivatives on one lane, and finds a way to fit them in memory.
#pragma once

#include "Drivers/Bounds/Parts.h"
#include "Drivers/Jacobian/JacobianPlan.h"
#include "Drivers/Jacobian/JacobianQuestion.h"
#include "Drivers/Supervisor.h"

#include <map>

namespace approx::runtime {

/// A box of vectors, on its way through the Jacobians that a question's slopes allow.
struct Product {
  JacobianQuestion *of;
  int64_t index;  ///< The row or the column that it stands for.
  Intervals box;  ///< One row. Each stage replaces it by its image.
  Question forms; ///< Its rows, if it has any, are bounded as forms of that image.
};

class Multiplier {
public:
  Multiplier(const JacobianPlan &plan, Supervisor &supervisor, int lane)
      : plan(plan), supervisor(supervisor), lane(lane) {}

  /// With `byIntervals`, nothing is back-substituted.
  void findSlopes(const JacobianQuestions &questions, bool byIntervals);

  /// What cannot be done leaves infinite bounds, and sets its question's ending.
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
    std::function<void(size_t query, std::span<double> record)> write;
    std::function<void(size_t query, std::span<const double> results)> read;
  };

  void runUntilFit(const Run &run, const JacobianQuestions &owners);

  const JacobianPlan &plan;
  Supervisor &supervisor;
  int lane;
  std::map<const approx_program *, Batch> batches;
  std::map<const approx_program *, Parts> parts;
};

} // namespace approx::runtime
