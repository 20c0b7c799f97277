// What a search has proved of one query so far. Its boxes share out the whole, and each event's
// masses are the sums of theirs.
#pragma once

#include "analyses/probability/Estimate.h"
#include "search/Subproblem.h"

#include <atomic>
#include <mutex>

namespace approx::runtime::probability {

using verify::Mass;
using verify::OpenEvent;

/// Not above it.
Mass toMass(double probability);
double toProbability(Mass mass);

/// Takes some masses from `totals`, which are in order of event, and adds others.
void exchangeMasses(std::span<OpenEvent> totals, std::span<const OpenEvent> before,
                    std::span<const OpenEvent> after);

class Ledger {
public:
  Ledger(const ProbabilityProblem &problem, int64_t query, int64_t label, bool isMapped);

  /// A box's halves take its place, or the whole box comes. That took so many bounds. True if
  /// this ends the query.
  bool replace(std::span<const OpenEvent> before, std::span<const OpenEvent> after, int64_t bounds);

  int64_t runs() const { return bounded; }
  bool isOver() const { return over; }
  /// Whether the event needs no more work.
  bool isNarrow(int64_t event) const { return narrow[event]; }

  void paint(int64_t event, const Box &box,
             const std::function<approx_truth(const Box &)> &truthOn);
  bool isMapped(int64_t event) const { return event < std::ssize(found.maps); }

  /// Once the workers have returned. `stop` is why they did, if not by themselves.
  Estimate close(approx_ending stop);

  const RandomInput input;
  const int64_t query;
  const int64_t label;
  /// So many bounds may gain nothing before the query counts as stalled.
  int64_t patience = 0;
  Likeliest violations, matches;
  std::atomic<bool> lacksMemory = false; ///< Whether some box could not be bounded.

private:
  bool isAnswered() const;
  void watchForStall();

  const ProbabilityProblem &problem;
  std::mutex mutex; ///< Guards all that is not atomic.
  std::vector<OpenEvent> totals;
  Estimate found; ///< With the best bounds that the totals have ever given.
  std::vector<std::atomic<bool>> narrow;
  int64_t wide; ///< Events that are not narrow.
  std::atomic<bool> over = false;
  std::atomic<int64_t> bounded = 0;
  double open; ///< About the sum of all events' widths.
  bool isStalled = false;
  double openToBeat = HUGE_VAL;
  int64_t runsAtGain = 0;
};

} // namespace approx::runtime::probability
