// One worker's part in a segment analysis.
#pragma once

#include "analyses/segment/Records.h"
#include "analyses/segment/Refinement.h"
#include "analyses/segment/Splitter.h"
#include "exec/Worklist.h"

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

/// What all workers share.
struct SegmentJob {
  const SegmentProblem &problem;
  const Records &records;
  const Records *withSymbols; ///< For stretches that `records` leaves undecided, or null.
  const approx_program *eval; ///< Only if labels are to be predicted.
  int64_t lastQuery;
  Supervisor &supervisor;
  SegmentList &list;
  Splitter &splitter;
};

/// Returns when every query has its answer.
void runSegmentWorker(const SegmentJob &job, int worker);

} // namespace approx::runtime
