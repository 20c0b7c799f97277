// One lane's part in a segment analysis.
#pragma once

#include "Drivers/Segment/Records.h"
#include "Drivers/Segment/Refinement.h"
#include "Drivers/Segment/Splitter.h"
#include "Drivers/Worklist.h"

namespace approx::runtime {

struct SegmentQuery;

struct Stretch : Element {
  enum class Origin : uint8_t {
    First, ///< A part of the first pass, as the splitter planned it.
    Part,  ///< A part of such a part, which did not fit or was relaxed.
    Rerun
  };
  std::shared_ptr<SegmentQuery> query;
  Origin origin;
};

using SegmentList = Worklist<Stretch, Answer>;

/// What all lanes share.
struct SegmentJob {
  const SegmentQuestion &question;
  const Records &records;
  const Records *withSymbols; ///< For stretches that `records` leaves undecided, or null.
  const approx_program *eval; ///< Only if labels are to be predicted.
  int64_t lastQuery;
  Supervisor &supervisor;
  SegmentList &list;
  Splitter &splitter;
};

/// Returns when every query has its answer.
void runSegmentLane(const SegmentJob &job, int lane);

} // namespace approx::runtime
