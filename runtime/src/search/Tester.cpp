#include "search/Tester.h"

#include "analyses/Analyses.h"
#include "search/Relaxer.h"

namespace approx::runtime::verify {

double valueOf(const Problem &problem, int32_t index, Values input, Values output) {
  const vnnlib::Constraint &constraint = problem.property.constraints[index];
  double sum = constraint.constant.value;
  for (const vnnlib::Term &term : problem.property.inputTerms(constraint))
    sum += term.weight.value * input[term.index];
  for (const vnnlib::Term &term : problem.property.outputTerms(constraint))
    sum += term.weight.value * output[term.index];
  return std::isnan(sum) ? -HUGE_VAL : sum * problem.scaleOf(index);
}

Margin marginOf(const Problem &problem, int32_t id, Values input, Values output) {
  Margin margin{HUGE_VAL, 0, id};
  problem.forEachConstraint(id, [&](int32_t index) {
    const vnnlib::Constraint &constraint = problem.property.constraints[index];
    const double value = valueOf(problem, index, input, output);
    const bool holds = constraint.isStrict ? value > 0 : value >= 0;
    if (value < margin.value && (constraint.outputs > 0 || !holds)) {
      margin.value = value;
      margin.weakest = index;
    }
    for (const vnnlib::Term &term : problem.property.outputTerms(constraint))
      margin.size = std::max(margin.size, std::abs(output[term.index]));
  });
  return margin;
}

Margin marginOf(const Problem &problem, std::span<const OpenCase> cases, Values input,
                Values output) {
  Margin best;
  for (const OpenCase &open : cases)
    if (const Margin margin = marginOf(problem, open.id, input, output); margin.value >= best.value)
      best = margin;
  return best;
}

Tester::Tester(Search &search, int worker)
    : points(evalProgram(search.setting.plan.verifier)), search(search), worker(worker),
      bounder(search.setting.pointPlan, search.supervisor, worker) {}

bool Tester::evaluate(Batch &batch) {
  search.supervisor.runBatch(worker, batch);
  for (int64_t i = 0; i < batch.size(); ++i)
    if (!batch.hasFinished(i))
      return false;
  return true;
}

double Tester::comfortOf(const Margin &margin) const {
  return margin.value / search.setting.types.comfortableMargin(margin.size);
}

void Tester::confirm(int32_t region, const Margin &margin, Values point, const char *method) {
  if (!(margin.value >= 0) || comfortOf(margin) <= search.bestComfort())
    return;
  const Problem &problem = search.setting.problem;
  Witness witness{{point.begin(), point.end()}, {}, 0, method};
  const std::optional<Box> inputs =
      search.setting.types.snap(witness.input, problem.endsOf(region));
  if (!inputs)
    return;
  const approx_region around = regionOf(*inputs);
  Query query;
  query.region = &around;
  query.precision = APPROX_PRECISION_F64;
  bounder.bound(APPROX_METHOD_IBP, {&query});
  const Box outputs{std::move(query.lower), std::move(query.upper)};
  bool holds = true;
  problem.forEachConstraint(margin.id, [&](int32_t constraint) {
    const double least = -problem.ceiling(constraint, -1, *inputs, outputs);
    holds &= problem.property.constraints[constraint].isStrict ? least > 0 : least >= 0;
  });
  if (!holds)
    return;
  Batch batch(points.program);
  batch.reset(1);
  std::ranges::copy(witness.input, batch.arguments(0).begin());
  if (!evaluate(batch))
    return;
  witness.output.assign(batch.results(0).begin(), batch.results(0).end());
  witness.comfort =
      std::max(0.0, comfortOf(marginOf(problem, margin.id, witness.input, witness.output)));
  search.offer(std::move(witness));
}

} // namespace approx::runtime::verify
