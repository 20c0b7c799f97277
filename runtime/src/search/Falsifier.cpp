#include "search/Falsifier.h"

#include "exec/Policy.h"
#include "search/Contradiction.h"
#include "spec/Region.h"

#include <cfenv>

namespace approx::runtime::verify {
namespace {

double sumAt(const vnnlib::Property &property, int32_t index, Values input, Values output) {
  const vnnlib::Constraint &constraint = property.constraints[index];
  double sum = constraint.constant.value;
  for (const vnnlib::Term &term : property.inputTerms(constraint))
    sum += term.weight.value * input[term.index];
  for (const vnnlib::Term &term : property.outputTerms(constraint))
    sum += term.weight.value * output[term.index];
  for (const vnnlib::Term &term : property.productTerms(constraint)) {
    const auto [left, right] = property.products[term.index];
    const double first = sumAt(property, left, input, output);
    sum +=
        term.weight.value * first * (left == right ? first : sumAt(property, right, input, output));
  }
  return sum;
}

/// Lowers a margin to that of a constraint or a disjunction.
void weigh(const Problem &problem, int32_t part, Values input, Values output, Margin &margin,
           vnnlib::Conjunction *used) {
  Margin own;
  if (part < 0) {
    own = marginOf(problem, problem.property.disjunctions[~part], input, output, used);
  } else {
    const vnnlib::Constraint &constraint = problem.property.constraints[part];
    own.weakest = part;
    own.value = valueOf(problem, part, input, output);
    // A box is rounded outward, so its points may miss a decimal bound by this.
    const double slack =
        constraint.isStrict ? 0 : 4 * constraint.constant.error * problem.scaleOf(part);
    if (own.value == 0 && constraint.isStrict)
      own.value = -DBL_MIN;
    else if (own.value >= -slack && !constraint.readsOutputs())
      own.value = HUGE_VAL;
    for (const vnnlib::Term &term : problem.property.outputTerms(constraint))
      own.size = std::max(own.size, std::abs(output[term.index]));
    if (used)
      used->push_back(part);
  }
  margin.size = std::max(margin.size, own.size);
  if (own.value < margin.value) {
    margin.value = own.value;
    margin.weakest = own.weakest;
  }
}

/// A constraint's slopes at a point.
LinearSum tangentAt(const Problem &problem, int32_t index, Values input, Values output,
                    std::vector<vnnlib::Term> &storage) {
  const auto boxAt = [&](Values point) {
    const bool isRead = problem.property.constraints[index].products > 0;
    return isRead ? Box{{point.begin(), point.end()}, {point.begin(), point.end()}} : Box();
  };
  return problem.linearOn(index, boxAt(input), boxAt(output), storage);
}

/// Of a box that `InputTypes::snap` gave: what holds the point that the ends allow exactly.
Box decimalsIn(Box box, const Ends &ends) {
  for (size_t i = 0; i < box.size(); ++i)
    if (box.width(i) > 0) {
      box.lower[i] = ends[2 * i].outer;
      box.upper[i] = -ends[2 * i + 1].outer;
    }
  return box;
}

} // namespace

double valueOf(const Problem &problem, int32_t index, Values input, Values output) {
  const double sum = sumAt(problem.property, index, input, output);
  return std::isnan(sum) ? -HUGE_VAL : sum * problem.scaleOf(index);
}

Margin marginOf(const Problem &problem, int32_t id, Values input, Values output,
                vnnlib::Conjunction *used) {
  Margin margin{HUGE_VAL, 0, id};
  problem.forEachPart(id, [&](int32_t part) { weigh(problem, part, input, output, margin, used); });
  return margin;
}

Margin marginOf(const Problem &problem, vnnlib::Disjunction disjunction, Values input,
                Values output, vnnlib::Conjunction *used) {
  Margin best;
  vnnlib::Conjunction bestUsed;
  for (const vnnlib::Conjunction &alternative : problem.property.alternativesOf(disjunction)) {
    Margin margin{HUGE_VAL};
    vnnlib::Conjunction own;
    for (const int32_t part : alternative)
      weigh(problem, part, input, output, margin, used ? &own : nullptr);
    if (margin.value >= best.value) {
      best = margin;
      bestUsed = std::move(own);
    }
  }
  if (used)
    used->insert(used->end(), bestUsed.begin(), bestUsed.end());
  return best;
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
  std::vector<vnnlib::Term> terms;

  void aim(const Problem &problem) {
    std::ranges::fill(form, 0);
    if (margin.weakest >= 0)
      for (const auto &term : tangentAt(problem, margin.weakest, point, outputs, terms).outputs)
        form[term.index] = -term.weight.value;
  }
};

Falsifier::Falsifier(Search &search, Worker &worker)
    : points(programOf(worker.executor.verifier, ProgramId::Eval)), search(search),
      problem(search.setting.problem), worker(worker), bounder(search.setting.pointPlan, worker),
      random(worker.index) {
  if (search.setting.attacks)
    gradients.emplace(worker);
  if (hasJumps(worker.executor.verifier))
    sharpBounder.emplace(worker);
}

void Falsifier::attack(const Subproblem &subproblem, Values start) {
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
  for (size_t k = 0; !start.empty() && k < walkers.size(); ++k)
    for (size_t i = 0; i < box.size(); ++i)
      walkers[k].point[i] = std::lerp(start[i], walkers[k].point[i],
                                      static_cast<double>(k) / static_cast<double>(count));
  // A start, or the best sample among few inputs, is often near a peak, which a long stride would
  // leave.
  const double first = (splittingPays(box.varying()) || !start.empty()) && random() % 2 == 0
                           ? kShortStride
                           : kLongStride;
  const Arena arena{box.middle(), box.lower, box.upper, APPROX_NORM_INF, true};
  if (start.empty() && subproblem.round % 2 == 1)
    scatter(descent, walkers, arena);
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
    problem.equalities.complete(sample.input());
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
        const Values output = points[sample].output();
        walker.outputs.assign(output.begin(), output.end());
      }
    walker.momentum.resize(box.size());
    walker.form.resize(points.signature.outputs);
    walker.aim(problem);
  }
  return walkers;
}

// Random inputs give much the same outputs, from which every climb ends on the same peak. So each
// walker first follows a random direction among the outputs (output-diversified initialisation).
void Falsifier::scatter(Attack &descent, std::vector<Walker> &walkers, const Arena &arena) {
  constexpr Schedule kSchedule{5, 0.3, 0.95};
  std::normal_distribution<double> normal;
  for (Walker &walker : walkers)
    std::ranges::generate(walker.form, [&] { return normal(random); });
  descent.climb(walkers, kSchedule, [&](Walker &walker, double stride) {
    walker.descend(arena, stride);
    problem.equalities.complete(walker.point);
    return true;
  });
  for (Walker &walker : walkers)
    walker.aim(problem);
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
  for (const auto &term :
       tangentAt(problem, followed, walker.point, walker.outputs, walker.terms).inputs)
    walker.momentum[term.index] -= scale * term.weight.value;
  walker.gradient = walker.momentum;
  for (const auto &[input, constant, terms] : problem.equalities.definitions)
    for (const vnnlib::Term &term : terms)
      walker.gradient[term.index] += term.weight.value * walker.gradient[input];
  walker.descend(arena, stride);
  problem.equalities.complete(walker.point);
}

double Falsifier::comfortOf(const Margin &margin) const {
  return margin.value / search.setting.types.comfortableMargin(margin.size);
}

// On the CPU a point is evaluated by this thread, whose flags then say whether anything rounded.
// The executor is passed by, since a progress callback would reset them.
std::vector<double> Falsifier::evaluate(Values input, bool *isExact) {
  if (search.executor.status() != APPROX_ENDING_DONE)
    return {};
  Points alone(points.signature);
  alone.reset(1);
  std::ranges::copy(input, alone[0].input().begin());
  if (isExact && search.setting.types.isExact && worker.device().isCpu()) {
    constexpr int32_t kNoStop = 0;
    std::feclearexcept(FE_ALL_EXCEPT);
    worker.device().run(worker.index, alone, &kNoStop);
    *isExact = std::fetestexcept(FE_ALL_EXCEPT) == 0;
  } else {
    worker.run(alone);
  }
  if (alone.finished() == 0)
    return {};
  const Values output = alone[0].output();
  return {output.begin(), output.end()};
}

Box Falsifier::enclose(const Box &inputs) {
  const approx_region around = regionBetween(inputs.lower, inputs.upper, APPROX_FLOAT64_EXACT);
  Query query;
  query.region = &around;
  query.precision = APPROX_PRECISION_F64;
  bounder.bound(APPROX_METHOD_IBP, {&query});
  return {std::move(query.lower), std::move(query.upper)};
}

void Falsifier::confirm(int32_t region, const Margin &margin, Values point, const char *method) {
  search.noteTry(margin.value, point);
  search.noteRoom(std::abs(margin.value) / margin.size);
  if (!(margin.value >= 0) || comfortOf(margin) <= search.bestComfort())
    return;
  Witness witness{{point.begin(), point.end()}, {}, 0, method};
  Ends ends = problem.endsOf(region);
  vnnlib::Conjunction constraints = problem.solved;
  if (problem.property.disjunctions.empty()) {
    problem.forEachConstraint(margin.id, [&](int32_t index) { constraints.push_back(index); });
  } else {
    const std::vector<double> output = evaluate(point);
    if (output.empty())
      return;
    marginOf(problem, margin.id, point, output, &constraints);
  }
  std::erase_if(constraints, [&](int32_t index) {
    const std::optional<Bound> bound = problem.boundIn(index);
    if (bound)
      ends[bound->place].tighten(bound->end);
    return bound.has_value();
  });
  const InputTypes &types = search.setting.types;
  std::optional<Box> inputs = types.snap(witness.input, ends);
  if (inputs && !problem.solved.empty()) {
    problem.equalities.complete(witness.input);
    inputs = types.snap(witness.input, ends);
  }
  if (!inputs)
    return;
  const auto holdWith = [&](const Box &outputs) {
    return std::ranges::all_of(constraints, [&](int32_t index) {
      return problem.isTrueOn(index, *inputs, outputs) ||
             isExactlyTrueOn(problem, index, *inputs, outputs);
    });
  };
  bool isExact = false;
  witness.output = evaluate(witness.input, &isExact);
  if (witness.output.empty())
    return;
  isExact = isExact && inputs->lower == inputs->upper;
  const auto holdOn = [&](const Box &box) {
    const std::optional<Box> outputs = sharpBounder ? sharpBounder->enclose(box) : std::nullopt;
    return (outputs && holdWith(*outputs)) || holdWith(enclose(box));
  };
  // A deep network can blur even the step from a fixed decimal to the nearest float.
  const auto holdApart = [&] {
    return holdOn({witness.input, witness.input}) && holdOn(decimalsIn(*inputs, ends));
  };
  if (isExact ? !holdWith({witness.output, witness.output})
              : !holdOn(*inputs) && (inputs->lower == inputs->upper || !holdApart()))
    return;
  witness.comfort =
      std::max(0.0, comfortOf(marginOf(problem, margin.id, witness.input, witness.output)));
  search.offer(std::move(witness));
}

} // namespace approx::runtime::verify
