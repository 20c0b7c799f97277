// Chooses the program for a problem, and writes its arguments for each stretch.
#pragma once

#include "analyses/segment/Levels.h"
#include "analyses/segment/Relaxation.h"
#include "spec/SegmentProblem.h"

namespace approx::runtime {

/// What stays the same for all runs of one query.
struct Subject {
  int64_t index;
  int64_t label;              ///< Or -1.
  std::vector<Levels> levels; ///< Only with a `finalActivation`: one for each column of thresholds.
};

class StretchWriter {
public:
  /// The quickest program is taken, unless symbols are wanted.
  StretchWriter(const approx_verifier &verifier, const SegmentProblem &problem,
                bool withSymbols = false);

  /// How many runs it takes to analyse one stretch.
  int64_t passes() const { return problem.spec ? problem.spec->passes() : 1; }

  void write(const Subject &subject, Element element, int64_t pass, SegmentRecord record) const;

  const SegmentProblem &problem;
  const bool isGeneral;
  const Program finalActivation; ///< Only if `program` leaves out the network's last curve.
  const Program program;
  const bool isDeep; ///< Then every run may make symbols.
};

} // namespace approx::runtime
