#include "search/Attacker.h"
#include "analyses/Analyses.h"

namespace approx::runtime::verify {
namespace {

constexpr int kFirstSteps = 24;
constexpr int64_t kWorkOfStep = int64_t{1} << 23;
constexpr int64_t kMostWalkers = 8;
constexpr int64_t kMostSamplesPerWalker = 32;
/// As shares of the box's width.
constexpr double kLongStride = 0.4;
constexpr double kShortStride = 0.04;
constexpr double kLastStride = 0.002;
constexpr double kMemory = 0.6;

} // namespace

Attacker::Attacker(Search &search, Tester &tester, int worker)
    : problem(search.setting.problem), tester(tester),
      gradients(gradientProgram(search.setting.plan.verifier)), random(worker) {}

void Attacker::attack(const Subproblem &subproblem) {
  const int steps = kFirstSteps * (1 + subproblem.round);
  const int64_t work = std::max<int64_t>(1, tester.points.program.work);
  const int64_t count =
      std::clamp<int64_t>((1 + subproblem.round) * kWorkOfStep / work, 2, kMostWalkers);
  start(subproblem, count,
        std::clamp<int64_t>(kWorkOfStep / work / count, 1, kMostSamplesPerWalker));
  // Among few inputs the best sample is often near a peak, which a long stride would leave.
  const double first =
      subproblem.box.varying() <= kFewInputs && random() % 2 == 0 ? kShortStride : kLongStride;
  const auto comfortOf = [&](const Walker &walker) { return tester.comfortOf(walker.best); };
  const auto isComfortable = [&](const Walker &walker) { return comfortOf(walker) >= 4; };
  for (int step = 0; step < steps && takeGradients(); ++step) {
    const double stride = first * std::pow(kLastStride / first, static_cast<double>(step) / steps);
    for (int64_t i = 0; i < gradients.size(); ++i)
      move(walkers[i], gradients.results(i), subproblem.box, stride);
    if (std::ranges::any_of(walkers, isComfortable))
      break;
  }
  std::ranges::sort(walkers, std::greater(), comfortOf);
  for (const Walker &walker : walkers)
    tester.confirm(subproblem.region, walker.best, walker.bestPoint, "attack");
}

void Attacker::start(const Subproblem &subproblem, size_t count, size_t samplesEach) {
  Batch &samples = tester.points;
  samples.reset(static_cast<int64_t>(count * samplesEach));
  // Witnesses often lie on faces, so half of the coordinates do too.
  std::uniform_real_distribution<double> share(-0.5, 1.5);
  for (int64_t sample = 0; sample < samples.size(); ++sample)
    for (size_t i = 0; i < subproblem.box.size(); ++i)
      samples.arguments(sample)[i] =
          std::clamp(subproblem.box.lower[i] + share(random) * subproblem.box.width(i),
                     subproblem.box.lower[i], subproblem.box.upper[i]);
  walkers.clear();
  if (!tester.evaluate(samples))
    return;

  std::vector<std::pair<double, int32_t>> cases;
  cases.reserve(subproblem.cases.size());
  for (const OpenCase &open : subproblem.cases)
    cases.emplace_back(marginOf(problem, open.id, samples.arguments(0), samples.results(0)).value,
                       open.id);
  std::ranges::sort(cases, std::greater());
  for (size_t k = 0; k < count; ++k) {
    Walker &walker = walkers.emplace_back();
    const int32_t id = cases[(subproblem.round * count + k) % cases.size()].second;
    for (size_t sample = k * samplesEach; sample < (k + 1) * samplesEach; ++sample) {
      const Values point = samples.arguments(static_cast<int64_t>(sample));
      const Margin margin =
          marginOf(problem, id, point, samples.results(static_cast<int64_t>(sample)));
      if (margin.value >= walker.margin.value) {
        walker.margin = margin;
        walker.point.assign(point.begin(), point.end());
      }
    }
    walker.momentum.resize(subproblem.box.size());
  }
}

bool Attacker::takeGradients() {
  gradients.reset(std::ssize(walkers));
  for (int64_t i = 0; i < gradients.size(); ++i) {
    const Walker &walker = walkers[i];
    const std::span form = gradients.arguments(i).subspan(walker.point.size());
    std::ranges::copy(walker.point, gradients.arguments(i).begin());
    std::ranges::fill(form, 0);
    if (const int32_t weakest = walker.margin.weakest; weakest >= 0)
      for (const auto &term : problem.property.outputTerms(problem.property.constraints[weakest]))
        form[term.index] = term.weight.value;
  }
  return !walkers.empty() && tester.evaluate(gradients);
}

// The gradient is of the constraint that was weakest one step ago, which spares an evaluation.
void Attacker::move(Walker &walker, Values results, const Box &box, double stride) const {
  const Values gradient = results.last(box.size());
  const int32_t followed = walker.margin.weakest;
  walker.margin =
      marginOf(problem, walker.margin.id, walker.point, results.first(results.size() - box.size()));
  if (walker.margin.value > walker.best.value) {
    walker.best = walker.margin;
    walker.bestPoint = walker.point;
  }
  if (followed < 0)
    return;
  const double scale = problem.scaleOf(followed);
  for (size_t i = 0; i < box.size(); ++i)
    walker.momentum[i] =
        kMemory * walker.momentum[i] + (std::isfinite(gradient[i]) ? scale * gradient[i] : 0);
  for (const auto &term : problem.property.inputTerms(problem.property.constraints[followed]))
    walker.momentum[term.index] += scale * term.weight.value;
  for (size_t i = 0; i < box.size(); ++i)
    if (walker.momentum[i] != 0)
      walker.point[i] =
          std::clamp(walker.point[i] + std::copysign(stride * box.width(i), walker.momentum[i]),
                     box.lower[i], box.upper[i]);
}

} // namespace approx::runtime::verify
