// Runs a batch of boxes through a bound program, and turns its results into planes.
#pragma once

#include "Drivers/Bounds/Runner.h"
#include "Drivers/Verify/Cell.h"
#include "Drivers/Verify/Plane.h"

#include <deque>

namespace approx::runtime::verify {

/// The box must outlive it.
approx_region regionOf(const Box &box);

class Relaxer {
public:
  Relaxer(const Problem &problem, const Plan &plan, Supervisor &supervisor, int lane)
      : problem(problem), plan(plan), runner(plan, supervisor, lane) {}

  void clear() { questions.clear(); }

  /// Adds a query. The box must not change until its planes have been read.
  void addBox(const Box &box, bool needsF64);

  /// Adds a row to the last query, and returns its number there.
  int32_t addRow(const Blend &blend);

  void run(approx_method method, int steps = 0);

  const Question &question(size_t query) const { return items[query].question; }
  const Blend &blend(size_t query, size_t row) const { return items[query].blends[row]; }
  const Box &outputs(size_t query);

  /// One for each row. They last until the next call.
  std::span<const Plane> planes(size_t query);

private:
  struct Item {
    const Box *box;
    std::vector<Blend> blends;
    std::vector<double> coefficients;
    approx_region region;
    approx_array objective;
    Question question;
  };

  void fillPlane(const Item &item, size_t row, Plane &plane) const;

  const Problem &problem;
  const Plan &plan;
  Runner runner;
  std::deque<Item> items; ///< Those past the number of questions are kept for their memory.
  Questions questions;
  std::vector<Plane> lastPlanes;
  Box lastOutputs;
};

} // namespace approx::runtime::verify
