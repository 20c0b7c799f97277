#include "spec/Objective.h"

#include "exec/Worker.h"
#include "spec/Region.h"
#include "support/Error.h"
#include "support/Rows.h"

#include <numeric>
#include <optional>

namespace approx::runtime {

void Objective::check(const approx_verifier &verifier, int64_t queries) {
  if (usesLabel()) {
    checkMargins(kind == APPROX_TARGET_LABEL ? &labels : nullptr, queries, outputs);
  } else if (kind == APPROX_TARGET_OBJECTIVE) {
    checkRows(objective, outputs, "objective");
    if (objective.rows == 0)
      throw badInput("objective: has no rows. Give at least one");
  } else if (kind != APPROX_TARGET_OUTPUTS) {
    throw badInput(kind, " is not an approx_bounds_target");
  }
  if (kind == APPROX_TARGET_PREDICTED)
    eval = programOf(verifier, ProgramId::Eval);
}

int64_t Objective::rows() const {
  if (usesLabel())
    return outputs - 1;
  return kind == APPROX_TARGET_OBJECTIVE ? objective.rows : 0;
}

void Objective::pose(std::span<Query> queries, const approx_region &region, int64_t first,
                     Worker &worker) const {
  const int64_t count = std::ssize(queries);
  std::optional<Points> centers;
  if (eval)
    worker.run(centers.emplace(eval), count, [&](int64_t i, PointRecord center) {
      writeCenter(region, first + i, center.input());
    });
  for (int64_t i = 0; i < count; ++i) {
    Query &query = queries[i];
    query.region = &region;
    query.index = first + i;
    if (kind == APPROX_TARGET_OBJECTIVE) {
      query.objective = &objective;
      query.rows.resize(objective.rows);
      std::iota(query.rows.begin(), query.rows.end(), 0);
    } else if (usesLabel()) {
      query.label = centers ? centers->predictedLabel(i)
                            : static_cast<int64_t>(valueAt(labels, query.index, 0));
      query.rows = rivalsOf(std::max<int64_t>(query.label, 0), outputs);
    }
  }
}

std::string rowName(int32_t target, const std::function<std::string(int64_t)> &outputName,
                    int64_t label, int64_t row) {
  if (target == APPROX_TARGET_OUTPUTS)
    return outputName(row);
  if (label < 0)
    return concat(target == APPROX_TARGET_OBJECTIVE ? "row " : "margin ", row);
  return concat(outputName(label), " - ", outputName(row + (row >= label)));
}

} // namespace approx::runtime
