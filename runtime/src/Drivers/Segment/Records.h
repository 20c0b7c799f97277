// Chooses the program for a question, and writes its arguments as module.h lays them out.
#pragma once

#include "Drivers/Segment/Levels.h"
#include "Drivers/Segment/Question.h"
#include "Drivers/Segment/Relaxation.h"

namespace approx::runtime {

/// What stays the same for all runs of one query.
struct Subject {
  int64_t index;
  int64_t label;              ///< Or -1.
  std::vector<Levels> levels; ///< Only with an `ending`: one for each column of thresholds.
};

class Records {
public:
  /// The quickest program is taken, unless symbols are wanted.
  Records(const approx_verifier &verifier, const SegmentQuestion &question,
          bool withSymbols = false);

  /// How many runs it takes to analyse one stretch.
  int64_t passes() const { return question.spec ? question.spec->passes() : 1; }

  void write(const Subject &subject, Element element, int64_t pass, std::span<double> record) const;

  const SegmentQuestion &question;
  const bool isGeneral;
  const approx_program *ending; ///< Only if `program` leaves out the network's last curve.
  const approx_program &program;
};

} // namespace approx::runtime
