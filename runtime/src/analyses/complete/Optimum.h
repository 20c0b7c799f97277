// Narrows the gap between a proved bound on a maximum and the most that a point attains.
#pragma once

#include "analyses/complete/Rounds.h"

namespace approx::runtime::verify {

/// It asks the search whether some point reaches a threshold. A witness raises `attained`, and a
/// refutation lowers `bound`. It only chooses thresholds: no choice bears on soundness.
class Optimum : public Inquiry {
public:
  Optimum(int64_t query, double bound) : Inquiry(query), bound(bound) {}

  void search(Turn &turn) final;

  double bound;
  double attained = -HUGE_VAL;
  std::vector<double> point; ///< That attains it.

protected:
  /// Ends the inquiry if it can, and returns whether it is over.
  bool settle();

  void offer(std::vector<double> found, double value);

  /// The gap that is narrow enough.
  virtual double tolerance() const = 0;

  /// No threshold below this need be asked.
  virtual double floor() const { return -HUGE_VAL; }

  /// The threshold to try while no point is known.
  virtual double blindThreshold() const { return NAN; }

  virtual Problem problemAt(double threshold) const = 0;

  /// Offers the witness of a threshold, and better points near it.
  virtual void improve(Ascent &ascent, const Witness &witness, double threshold) = 0;

  /// Likewise for the point at which a search came nearest to a threshold before it was cut short.
  virtual void learnFrom(Ascent &, const std::vector<double> &) {}

private:
  double aim() const;
  double retreat(double tooHard, double share) const;

  int witnessesInRow = 0;
  double lastGain = 0;
  double hopeless = -HUGE_VAL; ///< The highest threshold that more time would not decide.
  approx_ending whyHopeless = APPROX_ENDING_STALLED;
};

} // namespace approx::runtime::verify
