// One lane's part in a segment analysis.
#pragma once

#include "Drivers/Segment/Refinement.h"
#include "Drivers/Segment/Splitter.h"
#include "Drivers/Worklist.h"

namespace approx::runtime {

struct SegmentQuery;

struct Stretch {
  enum class Origin : uint8_t {
    First,    ///< A part of the first pass, as the splitter planned it.
    Overflow, ///< A part of such a part, which did not fit.
    Rerun
  };
  std::shared_ptr<SegmentQuery> query;
  Span span;
  Origin origin;
};

using SegmentList = Worklist<Stretch, Answer>;

/// What all lanes share.
struct SegmentJob {
  const approx_module &module;
  const approx_segment_request &request;
  int64_t queries;
  const approx_program &program;
  const approx_program *eval; ///< Only if labels are to be predicted.
  Supervisor &supervisor;
  SegmentList &list;
  Splitter &splitter;
};

/// Returns when every query has its answer.
void runSegmentLane(const SegmentJob &job, int lane);

} // namespace approx::runtime
