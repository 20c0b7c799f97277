#include "spec/Events.h"

#include "support/Rows.h"

#include <numeric>

namespace approx::runtime {

void checkLabelHasRival(const approx_module &module) {
  if (module.output_size == 1)
    throw badInput("the model has 1 output, so a label has no other to beat. Compare that output "
                   "with a threshold, as --above does");
}

void Events::read(const char *text, int64_t size) {
  if (kind < APPROX_EVENT_ABOVE || kind > APPROX_EVENT_SPEC)
    throw badInput(kind, " is not an approx_segment_event");
  if (kind == APPROX_EVENT_SPEC) {
    if (size < 0 || (!text && size > 0))
      throw badInput("spec: is null, or has a negative size");
    spec.emplace(std::string_view(text, size), module);
  }
  if (usesLabel())
    checkLabelHasRival(module);
}

void Events::checkQueries(int64_t queries) const {
  const auto check = [&](const approx_array &array, int64_t columns, std::string_view name) {
    checkRows(array, columns, name);
    checkRowCount(array, queries, name);
  };
  if (usesThresholds())
    check(threshold, threshold.columns == 1 ? 1 : module.output_size, "threshold");
  if (kind == APPROX_EVENT_LABEL) {
    check(labels, 1, "labels");
    checkLabels(labels, module.output_size, "labels");
  }
  if (kind == APPROX_EVENT_ATTRIBUTES) {
    check(attributes, module.output_size, "attributes");
    checkAttributes(attributes, "attributes");
  }
}

int64_t Events::givenLabel(int64_t query) const {
  return kind == APPROX_EVENT_LABEL ? static_cast<int64_t>(valueAt(labels, query, 0)) : -1;
}

bool Events::wantsAbove(int64_t query, int64_t output) const {
  return kind != APPROX_EVENT_ATTRIBUTES || valueAt(attributes, query, output) != 0;
}

Chance Events::chanceOf(int64_t query, int64_t event, std::span<const Chance> ofAtoms) const {
  if (spec)
    return spec->chanceOf(ofAtoms);
  if (usesLabel())
    return std::accumulate(ofAtoms.begin(), ofAtoms.end(), Chance::of(true), std::bit_and());
  return wantsAbove(query, event) ? ofAtoms[event] : !ofAtoms[event];
}

bool Events::happens(int64_t query, int64_t label, int64_t event, std::span<const double> y) const {
  if (spec)
    return spec->holdsAt(y);
  if (usesLabel())
    return std::ranges::count_if(y, [&](double other) { return y[label] > other; }) ==
           std::ssize(y) - 1;
  const double level = valueAt(threshold, query, event);
  return wantsAbove(query, event) ? y[event] > level : y[event] <= level; // A NaN is neither.
}

} // namespace approx::runtime
