#include "Segment.h"

#include "Events.h"

namespace approx::verifier {
namespace {

void writeViolations(Writer &out, const approx_claim &claim) {
  writeJsonList(out, violationsOf(claim),
                [&](approx_span span) { out.write('[', span.begin, ',', span.end, ']'); });
}

void writeMean(Writer &out, double lower, double upper) {
  out.write(",\"mean_lower\":", lower, ",\"mean_upper\":", upper);
}

} // namespace

void printSegmentJson(Session &session, const SegmentReport &report,
                      const approx_segment_result &result) {
  Writer &out = session.out;
  beginRecord(out, result.common);
  writeBounds(out, result.lower, result.upper, result.events);
  if (report.hasAttributes())
    writeMean(out, result.mean_lower, result.mean_upper);
  out.write(",\"holds\":", jsonOf(result.all.holds), ",\"violations\":");
  writeViolations(out, result.all);
  if (report.hasLabel()) {
    out.write(",\"label\":", result.label < 0 ? "null" : concat(result.label));
  } else if (report.hasSpec()) {
    out.write(R"(,"constraints":"outputs","leaves_box":)", result.leaves_box ? "true" : "false");
  } else {
    const std::span each(result.each, result.events);
    out.write(",\"event_holds\":");
    writeJsonList(out, each, [&](const approx_claim &claim) { out.write(jsonOf(claim.holds)); });
    out.write(",\"event_violations\":");
    writeJsonList(out, each, [&](const approx_claim &claim) { writeViolations(out, claim); });
  }
  if (report.isSampled())
    out.write(",\"statistical\":true,\"confidence\":", result.confidence,
              ",\"samples\":", result.runs);
  else
    out.write(",\"breakpoints\":", result.breakpoints, ",\"runs\":", result.runs);
  if (report.request.method == APPROX_SEGMENT_APPROXLINE)
    out.write(",\"boxes\":", result.boxes);
  endRecord(out, result.common);
}

void closeSegmentJson(Session &session, const SegmentReport &report) {
  Writer &out = session.out;
  out.write("{\"queries\":", report.queries, ",\"held\":", report.held,
            ",\"failed\":", report.failed);
  writeMean(out, report.mean.lower(), report.mean.upper());
  out.write(",\"widest\":", report.widest);
  if (report.hasSpec())
    out.write(",\"left_box\":", report.leftBox,
              ",\"property_sha256\":", quoteJson(report.specSha256));
  endTotals(session, report.endings, report.names);
}

} // namespace approx::verifier
