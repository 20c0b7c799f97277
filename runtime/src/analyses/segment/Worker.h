// One worker's part in a segment analysis.
#pragma once

#include "analyses/segment/Refinement.h"
#include "analyses/segment/Splitter.h"
#include "analyses/segment/StretchWriter.h"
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

using SegmentList = Worklist<Answer, Stretch>;

/// What all workers share.
struct SegmentJob {
  const SegmentProblem &problem;
  const StretchWriter &writer;
  const StretchWriter *withSymbols; ///< For stretches that `writer` leaves undecided, or null.
  Program eval;                     ///< Only if labels are to be predicted.
  int64_t lastQuery;

  SegmentList &list;
  Splitter &splitter;
};

/// Returns when every query has its answer.
void runSegmentWorker(const SegmentJob &job, Worker &worker);

} // namespace approx::runtime
