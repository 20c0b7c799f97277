#include "report/Findings.h"

#include "support/Rows.h"

#include <cstdio>
#include <utility>

namespace approx::runtime {

using html::element;
using html::Markup;

Markup boundsOf(double lower, double upper) {
  constexpr double kScale = 1e7;
  char text[48];
  std::snprintf(text, sizeof text, "%.7f to %.7f", std::floor(multiplyDown(lower, kScale)) / kScale,
                std::ceil(multiplyUp(upper, kScale)) / kScale);
  return element("span", text, "number");
}

const char *stateOf(approx_truth truth) {
  constexpr const char *kStates[] = {"violated", "undecided", "proved"};
  return kStates[truth - APPROX_FAILS];
}

Markup findingOf(approx_truth truth) { return element("b", stateOf(truth), stateOf(truth)); }

Markup endingOf(const approx_result &result) {
  constexpr const char *kNotes[] = {"", " stalled", " timed out", " interrupted", " out of memory"};
  return element("span", kNotes[result.ending], "note");
}

Markup cutShort(size_t shown, int64_t all, std::string_view which) {
  if (std::cmp_equal(shown, all))
    return {};
  return element("p", concat("Shown: ", shown, " of ", all, ", ", which, '.'), "note");
}

std::string nameOf(const Events &events, const html::Page &page, int64_t query, int64_t label,
                   int64_t event) {
  if (events.spec)
    return "the outputs meet the spec";
  if (events.usesLabel())
    return (label < 0 ? "label" : page.outputName(label)) + " wins";
  return concat(page.outputName(event), events.wantsAbove(query, event) ? " > " : " \u2264 ",
                valueAt(events.threshold, query, event));
}

} // namespace approx::runtime
