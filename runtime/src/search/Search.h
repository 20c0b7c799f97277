// What the workers of one search share.
#pragma once

#include "analyses/bounds/Plan.h"
#include "search/Frontier.h"
#include "spec/InputTypes.h"

namespace approx::runtime::verify {

struct Witness {
  std::vector<double> input;
  std::vector<double> output;
  double comfort; ///< As `Falsifier::comfortOf` gives it.
  const char *method;
};

class Search {
public:
  struct Setting {
    const Problem &problem;
    const InputTypes &types;
    const Plan &plan;      ///< For rows over boxes.
    const Plan &pointPlan; ///< For the outputs at a witness.
    bool attacks;
  };

  Search(const Setting &setting, Executor &executor, int64_t room)
      : setting(setting), executor(executor),
        frontier(executor, std::ssize(setting.problem.regions), room) {}

  /// Keeps the better of two confirmed witnesses. A comfortable one ends the search.
  void offer(Witness found);
  double bestComfort() const { return comfort; }

  /// Keeps the point that has come nearest to being a witness, by its margin.
  void noteTry(double margin, std::span<const double> point);

  /// Keeps the least share of the outputs' size by which a point or a bound misses the property.
  void noteRoom(double share);

  /// Says that no proof can be completed. A witness is still sought, but not for ever.
  void giveUpProof(approx_ending reason);
  approx_ending whyNoProof() const { return reason; }

  /// False once a limit that those two have set is reached.
  bool maySplit() const { return boxes < mostBoxes; }

  const Setting setting;
  Executor &executor;
  Frontier frontier;
  std::optional<Witness> witness; ///< Read it once the workers have returned.
  std::vector<double> nearest;    ///< Likewise. It is not confirmed, and may be empty.
  /// Whether some real input is known to be a witness, if not of the model's input type.
  std::atomic<bool> hasRealWitness = false;
  std::atomic<double> leastRoom = HUGE_VAL;
  std::atomic<int64_t> boxes = 0;
  std::atomic<const char *> method = "none"; ///< The last that any worker turned to.

private:
  void limitSplits(int64_t divisor);

  std::mutex mutex;
  std::atomic<double> comfort = -HUGE_VAL;
  std::atomic<double> nearestMargin = -HUGE_VAL;
  std::atomic<approx_ending> reason = APPROX_ENDING_DONE;
  std::atomic<int64_t> mostBoxes = INT64_MAX;
};

/// Each worker runs it. It returns when the search is over.
void branchAndBound(Search &search, Worker &worker);

} // namespace approx::runtime::verify
