#include "search/Falsifier.h"

#include "exec/Policy.h"
#include "spec/Region.h"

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

/// Climbs towards one case, along the constraint that is furthest from true.
struct Falsifier::Walker : Climber {
  Margin margin;
  std::vector<double> momentum;
  std::vector<double> bestPoint;
  Margin best;

  void aim(const Problem &problem) {
    std::ranges::fill(form, 0);
    if (margin.weakest >= 0)
      for (const auto &term :
           problem.property.outputTerms(problem.property.constraints[margin.weakest]))
        form[term.index] = -term.weight.value;
  }
};

Falsifier::Falsifier(Search &search, Worker &worker)
    : points(programOf(worker.executor.verifier, ProgramId::Eval)), search(search),
      problem(search.setting.problem), worker(worker), bounder(search.setting.pointPlan, worker),
      random(worker.index) {
  if (search.setting.attacks)
    gradients.emplace(worker);
}

void Falsifier::attack(const Subproblem &subproblem) {
  constexpr int kFirstSteps = 24;
  constexpr int64_t kWorkOfStep = int64_t{1} << 23;
  constexpr int64_t kMostWalkers = 8;
  constexpr int64_t kMostSamplesEach = 32;
  // As shares of the box's width.
  constexpr double kLongStride = 0.4;
  constexpr double kShortStride = 0.04;
  constexpr double kLastStride = 0.002;
  if (!gradients)
    return;
  Attack &descent = *gradients;
  const Box &box = subproblem.box;
  const int steps = kFirstSteps * (1 + subproblem.round);
  const int64_t work = std::max<int64_t>(1, points.signature.work());
  const int64_t count =
      std::clamp<int64_t>((1 + subproblem.round) * kWorkOfStep / work, 2, kMostWalkers);
  std::vector<Walker> walkers = startsIn(
      subproblem, count, std::clamp<int64_t>(kWorkOfStep / work / count, 1, kMostSamplesEach));
  // Among few inputs the best sample is often near a peak, which a long stride would leave.
  const double first =
      splittingPays(box.varying()) && random() % 2 == 0 ? kShortStride : kLongStride;
  const Arena arena{box.middle(), box.lower, box.upper, APPROX_NORM_INF, true};
  const Schedule schedule{steps, first, std::pow(kLastStride / first, 1.0 / steps)};
  descent.climb(walkers, schedule, [&](Walker &walker, double stride) {
    steer(walker, arena, stride);
    return !(comfortOf(walker.best) >= 4);
  });
  std::ranges::sort(walkers, std::greater(),
                    [&](const Walker &walker) { return comfortOf(walker.best); });
  for (const Walker &walker : walkers)
    confirm(subproblem.region, walker.best, walker.bestPoint, "attack");
}

std::vector<Falsifier::Walker> Falsifier::startsIn(const Subproblem &subproblem, int64_t count,
                                                   int64_t samplesEach) {
  const Box &box = subproblem.box;
  // Witnesses often lie on faces, so half of the coordinates do too.
  std::uniform_real_distribution<double> share(-0.5, 1.5);
  const auto draw = [&](int64_t, PointRecord sample) {
    for (size_t i = 0; i < box.size(); ++i)
      sample.input()[i] =
          std::clamp(box.lower[i] + share(random) * box.width(i), box.lower[i], box.upper[i]);
  };
  if (worker.run(points, count * samplesEach, draw) < count * samplesEach)
    return {};
  const auto marginAt = [&](int32_t id, int64_t sample) {
    return marginOf(problem, id, points[sample].input(), points[sample].output());
  };

  std::vector<std::pair<double, int32_t>> cases;
  cases.reserve(subproblem.cases.size());
  for (const OpenCase &open : subproblem.cases)
    cases.emplace_back(marginAt(open.id, 0).value, open.id);
  std::ranges::sort(cases, std::greater());
  std::vector<Walker> walkers(count);
  for (int64_t k = 0; k < count; ++k) {
    Walker &walker = walkers[k];
    const int32_t id = cases[(subproblem.round * count + k) % cases.size()].second;
    for (int64_t sample = k * samplesEach; sample < (k + 1) * samplesEach; ++sample)
      if (const Margin margin = marginAt(id, sample); margin.value >= walker.margin.value) {
        const Values point = points[sample].input();
        walker.margin = margin;
        walker.point.assign(point.begin(), point.end());
      }
    walker.momentum.resize(box.size());
    walker.form.resize(points.signature.outputs);
    walker.aim(problem);
  }
  return walkers;
}

// The gradient is of the constraint that was weakest one step ago, which spares an evaluation.
void Falsifier::steer(Walker &walker, const Arena &arena, double stride) const {
  constexpr double kMemory = 0.6;
  const int32_t followed = walker.margin.weakest;
  walker.margin = marginOf(problem, walker.margin.id, walker.point, walker.outputs);
  walker.aim(problem);
  if (walker.margin.value > walker.best.value) {
    walker.best = walker.margin;
    walker.bestPoint = walker.point;
  }
  if (followed < 0)
    return;
  const double scale = problem.scaleOf(followed);
  for (size_t i = 0; i < walker.point.size(); ++i)
    walker.momentum[i] = kMemory * walker.momentum[i] + scale * walker.gradient[i];
  for (const auto &term : problem.property.inputTerms(problem.property.constraints[followed]))
    walker.momentum[term.index] -= scale * term.weight.value;
  walker.gradient = walker.momentum;
  walker.descend(arena, stride);
}

double Falsifier::comfortOf(const Margin &margin) const {
  return margin.value / search.setting.types.comfortableMargin(margin.size);
}

void Falsifier::confirm(int32_t region, const Margin &margin, Values point, const char *method) {
  if (!(margin.value >= 0) || comfortOf(margin) <= search.bestComfort())
    return;
  Witness witness{{point.begin(), point.end()}, {}, 0, method};
  const std::optional<Box> inputs =
      search.setting.types.snap(witness.input, problem.endsOf(region));
  if (!inputs)
    return;
  const approx_region around = regionBetween(inputs->lower, inputs->upper);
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
  Points alone(points.signature);
  const auto write = [&](int64_t, PointRecord record) {
    std::ranges::copy(witness.input, record.input().begin());
  };
  if (worker.run(alone, 1, write) == 0)
    return;
  witness.output.assign(alone[0].output().begin(), alone[0].output().end());
  witness.comfort =
      std::max(0.0, comfortOf(marginOf(problem, margin.id, witness.input, witness.output)));
  search.offer(std::move(witness));
}

} // namespace approx::runtime::verify
