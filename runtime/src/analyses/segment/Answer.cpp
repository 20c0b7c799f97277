#include "analyses/segment/Answer.h"

#include "numeric/Directed.h"

#include <algorithm>

namespace approx::runtime {

void Answer::finish() {
  Mean mean;
  approx_truth all = APPROX_HOLDS;
  for (size_t event = 0; event < proved.size(); ++event) {
    const Spans &fails = proved[event].fails;
    each.push_back({truthOf(proved[event], kWhole), fails.data(), std::ssize(fails)});
    all = std::min(all, each.back().holds);
    anyFails.insert(anyFails.end(), fails.begin(), fails.end());
    mean.add(lower[event], upper[event]);
  }
  normalise(anyFails);
  result.all = {all, anyFails.data(), std::ssize(anyFails)};
  result.events = std::ssize(proved);
  result.lower = lower.data();
  result.upper = upper.data();
  result.each = each.data();
  result.mean_lower = mean.lower();
  result.mean_upper = mean.upper();
}

Verdict Answer::together() const {
  Verdict all{{kWhole}, anyFails};
  for (const Verdict &verdict : proved)
    conjoin(all, verdict.holds, {});
  return all;
}

} // namespace approx::runtime
