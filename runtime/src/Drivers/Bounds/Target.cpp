#include "Drivers/Bounds/Target.h"

#include "Drivers/Bounds/Region.h"
#include "Drivers/Drivers.h"
#include "Support/Error.h"
#include "Support/Rows.h"

#include <numeric>
#include <optional>

namespace approx::runtime {

void Target::check(const approx_verifier &verifier, int64_t queries) {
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
    eval = &evalProgram(verifier);
}

int64_t Target::rows() const {
  if (usesLabel())
    return outputs - 1;
  return kind == APPROX_TARGET_OBJECTIVE ? objective.rows : 0;
}

void Target::pose(std::span<Question> questions, const approx_region &region, int64_t first,
                  Supervisor &supervisor, int lane) const {
  const int64_t count = std::ssize(questions);
  std::optional<Batch> centers;
  if (eval) {
    centers.emplace(*eval).reset(count);
    for (int64_t i = 0; i < count; ++i)
      writeCenter(region, first + i, centers->arguments(i));
    supervisor.runBatch(lane, *centers);
  }
  for (int64_t i = 0; i < count; ++i) {
    Question &question = questions[i];
    question.region = &region;
    question.query = first + i;
    if (kind == APPROX_TARGET_OBJECTIVE) {
      question.objective = &objective;
      question.rows.resize(objective.rows);
      std::iota(question.rows.begin(), question.rows.end(), 0);
    } else if (usesLabel()) {
      question.label = centers ? predictedLabel(*centers, i)
                               : static_cast<int64_t>(valueAt(labels, question.query, 0));
      question.rows = rivalsOf(std::max<int64_t>(question.label, 0), outputs);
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
