// Where one event is undecided, and what to try there. This steers work and proves nothing.
#pragma once

#include "spec/SegmentProblem.h"

namespace approx::runtime {

/// A stretch to run, which may be joined with others while the whole is at most `longest`.
struct Rerun {
  Span span;
  double longest;
};

/// What is to be run next, for all events of a query.
struct Round {
  const SegmentProblem &problem;
  double breakpoints; ///< In a stretch of length 1.
  std::vector<Rerun> reruns{};
  std::vector<double> probes{};
};

/// Shorter stretches than this hold too few values of t to be worth cutting.
constexpr double kShortestStretch = 0x1p-48;

/// A run's error shrinks with its stretch, so a gap is run again as a stretch of its own. If it is
/// most of the stretch that left it, that would change little. Then single points in it are probed:
/// once one is decided the gap is cut up, and if none is, the output lies on the threshold.
class Gaps {
public:
  /// Starts with the whole segment, which is about to be run.
  explicit Gaps(Span whole) : gaps{{whole, length(whole), State::Running}} {}

  /// A stretch of no length is a probe.
  void update(Span stretch, const Verdict &verdict);

  /// Asks for the likeliest gaps, until the rest fit well within `width`. Every earlier request has
  /// been run, or never will be.
  void choose(double width, Round &round);

  /// Forgets which gaps were given up. `breakpoints` is as in `Round`.
  void reopen(double breakpoints);

private:
  enum class State : uint8_t { Idle, Running, Probing, Promising, Abandoned };

  struct Gap {
    Span span;
    double tried; ///< The length of the shortest stretch that left it undecided.
    State state;
    uint8_t failedProbes = 0;
  };

  static double probePoint(const Gap &gap);
  static void request(Gap &gap, Round &round);
  static void narrow(const Gap &gap, Span stretch, const Spans &decided, std::vector<Gap> &into);
  void noteProbe(double at, bool decided);

  std::vector<Gap> gaps; ///< In order.
};

} // namespace approx::runtime
