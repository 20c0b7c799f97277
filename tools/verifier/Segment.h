// What the `segment` subcommand shares with its two ways of printing.
#pragma once

#include "Printing.h"
#include "numeric/Directed.h"

namespace approx::verifier {

/// The question, and a summary of the answers so far.
struct SegmentReport {
  approx_segment_request request{};
  approx_relaxation relaxation = APPROX_DEFAULT_RELAXATION;
  int64_t queries = 0;
  std::vector<std::string> names;

  Endings endings;
  int64_t held = 0;
  int64_t failed = 0;
  int64_t leftBox = 0;
  std::string specSha256;
  double widest = 0;
  double confidence = 1;
  Mean mean;                   ///< Over all queries and events.
  std::vector<Mean> eventMean; ///< Over all queries.

  bool isSampled() const { return request.method == APPROX_SEGMENT_SAMPLING; }
  bool hasAttributes() const { return request.event == APPROX_EVENT_ATTRIBUTES; }
  bool hasSpec() const { return request.event == APPROX_EVENT_SPEC; }
  bool hasLabel() const {
    return request.event == APPROX_EVENT_LABEL || request.event == APPROX_EVENT_PREDICTED;
  }
};

inline std::span<const approx_span> violationsOf(const approx_claim &claim) {
  return {claim.violations, static_cast<size_t>(claim.violation_count)};
}

void printSegmentJson(Session &session, const SegmentReport &report,
                      const approx_segment_result &result);
void closeSegmentJson(Session &session, const SegmentReport &report);

void printSegmentTable(Session &session, const SegmentReport &report,
                       const approx_segment_result &result);
void closeSegmentTable(Session &session, const SegmentReport &report);

} // namespace approx::verifier
