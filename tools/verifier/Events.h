// The options for events, which `segment` and `probability` share.
#pragma once

#include "Inputs.h"
#include "support/Rows.h"

#include <cmath>

namespace approx::verifier {

/// `before`, those options, and `after`.
inline std::vector<Option> aroundEventOptions(std::vector<Option> before,
                                              const std::vector<Option> &after) {
  before.insert(
      before.end(),
      {{"--above", "T", "Event, for each output: y > T"},
       {"--label", "L", "Event: output L exceeds all others. A number, a file or 'predicted'"},
       {"--attributes", "A", "Event, for each output: (y > threshold) equals A"},
       {"--spec", "F.vnnlib", "Event: the outputs satisfy the file's constraints on outputs"},
       {"--threshold", "T", "For --attributes. Default: 0.5"}});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

/// Returns the SHA-256 of a spec, if there is one.
template <typename Request>
std::string readEvent(const Arguments &arguments, Inputs &inputs, int64_t queries,
                      Request &request) {
  static constexpr double kDefaultThreshold = 0.5;
  const std::string option = arguments.oneOf({"--above", "--label", "--attributes", "--spec"});
  if (option != "--attributes" && arguments.has("--threshold"))
    throw badInput("--threshold has no meaning with ", option, ". Use it with --attributes");
  if (option == "--above") {
    request.event = APPROX_EVENT_ABOVE;
    request.threshold = inputs.perOutput(option, queries, true);
  } else if (option == "--attributes") {
    request.event = APPROX_EVENT_ATTRIBUTES;
    request.attributes = inputs.perOutput(option, queries, false);
    checkAttributes(request.attributes, arguments.cite(option));
    request.threshold = arguments.has("--threshold")
                            ? inputs.perOutput("--threshold", queries, true)
                            : approx_array{&kDefaultThreshold, APPROX_FLOAT64, 1, 1, 0};
  } else if (option == "--spec") {
    const std::string_view text = inputs.file(option);
    request.event = APPROX_EVENT_SPEC;
    request.spec = text.data();
    request.spec_size = std::ssize(text);
    return sha256OfSource(arguments.text(option).c_str(), text);
  } else if (lowercase(arguments.text(option)) == "predicted") {
    request.event = APPROX_EVENT_PREDICTED;
  } else {
    request.event = APPROX_EVENT_LABEL;
    request.labels = inputs.labels(option, queries);
  }
  return {};
}

/// For a table.
std::string eventName(const auto &request, std::span<const std::string> names, const auto &result,
                      int64_t event) {
  if (request.event == APPROX_EVENT_SPEC)
    return "spec on y";
  if (request.event == APPROX_EVENT_LABEL || request.event == APPROX_EVENT_PREDICTED)
    return result.label < 0 ? "label wins" : names[result.label] + " wins";
  const int64_t query = result.common.query;
  const bool isAbsent =
      request.event == APPROX_EVENT_ATTRIBUTES && valueAt(request.attributes, query, event) == 0;
  return concat(names[event], isAbsent ? " <= " : " > ", valueAt(request.threshold, query, event));
}

inline const char *jsonOf(approx_truth truth) {
  if (truth == APPROX_UNKNOWN)
    return "null";
  return truth == APPROX_HOLDS ? "true" : "false";
}

/// Enough to show this width.
inline int digitsFor(double width) {
  return static_cast<int>(std::clamp(std::ceil(-std::log10(width)) + 1, 4.0, 16.0));
}

} // namespace approx::verifier
