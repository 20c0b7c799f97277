#include "analyses/probability/Planes.h"

#include "support/Rows.h"

#include <numeric>

namespace approx::runtime::probability {

PlaneFinder::PlaneFinder(const ProbabilityProblem &problem, const Plan &plan, Worker &worker)
    : problem(problem), plan(plan), worker(worker), bounder(plan, worker), parts(worker.device()) {
  if (!problem.spec)
    return;
  const int64_t outputs = problem.module.output_size;
  weights.resize(problem.atoms() * outputs);
  for (int64_t atom = 0; atom < problem.atoms(); ++atom)
    for (const vnnlib::Term &term : problem.spec->termsOf(atom))
      weights[atom * outputs + term.index] = term.weight.value;
  objective = arrayOf(weights, problem.atoms());
}

void PlaneFinder::add(const Ledger &ledger, const Box &box, std::span<const int8_t> truths,
                      bool needsF64) {
  Item &item = queries.size() < items.size() ? items[queries.size()] : items.emplace_back();
  item.ledger = &ledger;
  ledger.input.cover(box, item.inputs);
  item.region = {};
  item.region.center = arrayOf(item.inputs.center);
  item.region.eps = arrayOf(item.inputs.radius);
  Query &query = *queries.emplace_back(&item.query);
  query.region = &item.region;
  query.objective = problem.spec ? &objective : nullptr;
  query.label = ledger.label;
  query.rows.clear();
  for (int64_t atom = 0; atom < std::ssize(truths); ++atom)
    if (truths[atom] == APPROX_UNKNOWN)
      query.rows.push_back(atom);
  query.precision = needsF64 || plan.precision == APPROX_PRECISION_F64 ? APPROX_PRECISION_F64
                                                                       : APPROX_PRECISION_F32;
  if (ledger.input.hasDirections()) {
    query.generators = item.inputs.generators;
    query.residual = ledger.input.residual;
  }
  query.begin(problem.module.output_size);
}

void PlaneFinder::run() {
  if (queries.empty())
    return;
  if (!items.front().ledger->input.hasDirections())
    return bounder.run(plan.method, queries);
  const approx_effort effort{APPROX_METHOD_FORWARD, APPROX_PRECISION_F64, 0};
  for (Query *unfit :
       worker.bound({effort, ProgramId::Directions, parts, plan.formsPerRun, true}, queries))
    unfit->status = APPROX_ENDING_MEMORY;
}

// The form's bound is the top of its affine bound over the box of inputs. That holds for the true
// input, which is the centre, plus the generators' part, plus at most the residual.
void PlaneFinder::fill(const Item &item, size_t form, double bound,
                       verify::AffineBound &plane) const {
  const RandomInput &input = item.ledger->input;
  const size_t inputs = item.inputs.center.size();
  plane.slopes.assign(input.axes(), 0);
  plane.constant = bound;
  double size = std::abs(bound);
  if (!item.query.slopes.empty()) {
    const std::span slopes = std::span(item.query.slopes).subspan(form * inputs, inputs);
    for (size_t i = 0; i < inputs; ++i) {
      plane.constant -= std::abs(slopes[i]) * (item.inputs.radius[i] - input.residual[i]);
      size += 2 * std::abs(slopes[i]) * item.inputs.radius[i];
    }
    const std::span generators(item.inputs.generators);
    for (size_t axis = 0; axis < input.axes(); ++axis)
      plane.slopes[axis] = input.hasDirections()
                               ? std::inner_product(slopes.begin(), slopes.end(),
                                                    generators.begin() + axis * inputs, 0.0)
                               : slopes[input.coordinateOf(axis)] * generators[axis];
  }
  plane.allowForRounding(size, static_cast<int64_t>(inputs));
}

/// What the atom's value has beside its form.
Number PlaneFinder::levelOf(const Item &item, int64_t atom) const {
  if (problem.usesLabel())
    return {};
  if (!problem.spec) {
    const double threshold = valueAt(problem.threshold, item.ledger->query, atom);
    return -roundedTo(threshold) + Number{0, threshold != 0 ? DBL_MIN : 0};
  }
  Number level = problem.spec->constraint(atom).constant;
  for (const vnnlib::Term &term : problem.spec->termsOf(atom)) {
    const Interval output{item.query.outputLower[term.index], item.query.outputUpper[term.index]};
    if (term.weight.error > 0)
      level.error = stepUp(level.error + stepUp(term.weight.error * output.magnitude()));
  }
  return level;
}

// Planes always leave room for rounding, so only this decides an output that a ReLU holds at zero.
approx_truth PlaneFinder::truthByIntervals(const Item &item, int64_t atom) const {
  const auto outputAt = [&](int64_t j) -> Interval {
    return {item.query.outputLower[j], item.query.outputUpper[j]};
  };
  const Number level = problem.spec ? problem.spec->constraint(atom).constant : levelOf(item, atom);
  Interval value{level.low(), level.high()};
  if (problem.spec)
    for (const vnnlib::Term &term : problem.spec->termsOf(atom))
      value = verify::plusTerm(value, term.weight, outputAt(term.index));
  else
    value = verify::plusTerm(value, {problem.usesLabel() ? -1.0 : 1.0}, outputAt(atom));
  if (problem.usesLabel())
    value = verify::plusTerm(value, {1}, outputAt(item.ledger->label));
  const bool isStrict = !problem.spec || problem.spec->constraint(atom).isStrict;
  if (isStrict ? value.lower > 0 : value.lower >= 0)
    return APPROX_HOLDS;
  return (isStrict ? value.upper <= 0 : value.upper < 0) ? APPROX_FAILS : APPROX_UNKNOWN;
}

std::span<const Planes> PlaneFinder::planesOf(size_t slot) {
  const Item &item = items[slot];
  const Query &query = item.query;
  const size_t count = query.rows.size();
  planes.resize(std::max(planes.size(), count));
  for (size_t row = 0; row < count; ++row) {
    Planes &pair = planes[row];
    pair.atom = query.rows[row];
    const Number level = levelOf(item, pair.atom);
    fill(item, count + row, addUp(query.upper[row], level.high()), pair.above);
    fill(item, row, addUp(-query.lower[row], -level.low()), pair.aboveOpposite);
    pair.truth = truthByIntervals(item, pair.atom);
  }
  return std::span(planes).first(count);
}

} // namespace approx::runtime::probability
