// Shares a call's time between the questions that its first bounds left open. It goes round them
// with growing turns, so that a hard one does not starve the rest.
#pragma once

#include "analyses/Decider.h"
#include "analyses/complete/Ascent.h"
#include "exec/Shard.h"

namespace approx::runtime::verify {

class Turn;

/// One thing to find out about a query. One thread at a time works on it.
class Inquiry {
public:
  explicit Inquiry(int64_t query) : query(query) {}
  virtual ~Inquiry() = default;

  /// Every inquiry has this before any has a turn.
  virtual void attack(Ascent &ascent) = 0;

  /// Searches until it is over, or the turn is.
  virtual void search(Turn &turn) = 0;

  const int64_t query;
  std::optional<approx_ending> ending; ///< Once it is over.
  /// The work of all its searches, and how far the last undecided one got.
  approx_search_progress progress = kNoProgress;
  int64_t searches = 0;
};

/// Of all of a query's inquiries.
struct Conclusion {
  approx_ending ending = APPROX_ENDING_DONE;
  approx_search_progress progress{0, 0, 0, 1, 0};

  void add(const Inquiry &inquiry);
};

class Rounds {
public:
  /// The caller keeps that many bytes for each query of its shard. A problem has at most that many
  /// `forms`. Throws unless the effort suits, and all fits in memory.
  Rounds(approx_verifier &verifier, const approx_effort &effort, const approx_options &options,
         int64_t queries, int64_t bytesPerQuery, int64_t forms);

  /// For a pass over the queries by another analysis, with the time that is left.
  approx_options optionsLeft();

  /// Acts on each index below `count`, on all threads, until the call is stopped.
  void forEach(int64_t count, const std::function<void(Ascent &, int64_t)> &act);

  /// Delivers each query of the shard, in order, once its inquiries are over or the call is.
  void run(std::span<Inquiry *const> inquiries,
           const std::function<void(int64_t query, const Conclusion &)> &deliver);

  const Shard shard;

private:
  friend class Turn;
  using Clock = std::chrono::steady_clock;

  /// `attend` is called often, on this thread.
  void spread(int64_t count, int64_t mostWorkers,
              const std::function<void(Worker &, Ascent &, int64_t)> &act,
              const std::function<void()> &attend);

  /// How many searches of one thread each may run side by side.
  int64_t lanesFor(int64_t inquiries) const;
  approx_options optionsOfSearch(int lanes) const;
  double nextTurn(double last, int64_t open) const;
  void relayProgress();

  approx_ending stop() const;
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began).count(); }
  double secondsLeft() const {
    return options.timeout > 0 ? options.timeout - seconds() : HUGE_VAL;
  }
  int64_t spareMemory() const;

  const Clock::time_point began = Clock::now();
  approx_options options;
  const Decider decider;
  Needs needs;                      ///< Of ascents.
  int64_t bytesOfSearch;            ///< The least for one, with the ascent beside it.
  bool isCancelled = false;         ///< By the caller's `progress`.
  std::atomic<int64_t> settled = 0; ///< Queries.
  std::mutex mutex;
  std::optional<approx_search_progress> latest; ///< That the caller has not been told.
  double nextRelay = 0;
};

/// An inquiry's time with the search.
class Turn {
public:
  Turn(Rounds &rounds, Worker &worker, Ascent &ascent, Inquiry &inquiry, double seconds)
      : ascent(ascent), rounds(rounds), worker(worker), inquiry(inquiry),
        end(rounds.seconds() + std::min(seconds, rounds.secondsLeft())) {}

  /// Within that share of what is left of the turn.
  Decision decide(const Problem &problem, double share = 1);

  bool isOver() const;

  Ascent &ascent;

private:
  Rounds &rounds;
  Worker &worker;
  Inquiry &inquiry;
  const double end;
};

/// Whether the search might have decided, given more time.
inline bool wasCutShort(const Decision &decision) {
  return decision.common.ending == APPROX_ENDING_TIMEOUT ||
         decision.common.ending == APPROX_ENDING_CANCELLED;
}

} // namespace approx::runtime::verify
