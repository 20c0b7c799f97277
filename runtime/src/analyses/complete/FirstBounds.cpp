#include "analyses/complete/FirstBounds.h"

#include "analyses/Analyses.h"

namespace approx::runtime::verify {

approx_bounds_batch FirstBounds::result(int64_t query, approx_ending ending,
                                        const approx_bounds_findings &findings) const {
  const char *method = batch.precision == 0 ? batch.common.method : kCompleteName;
  return {{query, ending, method, batch.common.device},
          1,
          batch.count,
          lower.data(),
          upper.data(),
          &label,
          &verified,
          batch.precision,
          batch.logits,
          &findings};
}

std::vector<FirstBounds> boundFirst(approx_verifier &verifier, approx_bounds_request request,
                                    Rounds &rounds) {
  request.effort = {};
  request.tolerance = 0;
  std::vector<FirstBounds> all;
  driveBounds(verifier, request, rounds.optionsLeft(), [&](const approx_bounds_batch &batch) {
    for (int64_t i = 0; i < batch.queries; ++i) {
      const auto rowOf = [&](const double *values) {
        return std::vector(values + i * batch.count, values + (i + 1) * batch.count);
      };
      all.push_back(
          {rowOf(batch.lower), rowOf(batch.upper), batch.labels[i], batch.verified[i], batch});
    }
  });
  return all;
}

} // namespace approx::runtime::verify
