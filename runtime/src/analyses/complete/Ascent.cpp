#include "analyses/complete/Ascent.h"

#include "numeric/Intervals.h"
#include "spec/Region.h"

#include <random>

namespace approx::runtime::verify {
namespace {

/// Its momentum carries it along a ridge, where the gradient alone would only cross it.
struct Rambler : Climber {
  std::vector<double> momentum;

  void step(const Arena &arena, double stride) {
    constexpr double kMemory = 0.7;
    momentum.resize(point.size());
    for (size_t i = 0; i < point.size(); ++i)
      gradient[i] = momentum[i] = kMemory * momentum[i] + gradient[i];
    descend(arena, stride);
  }
};

} // namespace

Reached Ascent::climb(const Ends &ends, const Form &form, std::span<const double> start,
                      Effort effort, Goal goal) {
  const std::optional<Box> box = boxAround(ends);
  if (!box)
    return {};
  const Arena arena{box->middle(), box->lower, box->upper, APPROX_NORM_INF, true};
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): runs should repeat.
  std::uniform_real_distribution<double> share(-1, 1); // Half of the coordinates land on a face.
  std::vector<Rambler> ramblers(effort.climbers);
  for (Rambler &rambler : ramblers) {
    rambler.form = weightsOf(form, -1);
    rambler.point = arena.center;
    if (&rambler == ramblers.data())
      std::ranges::copy(start, rambler.point.begin());
    else
      for (size_t i = 0; i < box->size(); ++i)
        rambler.point[i] += share(random) * box->width(i);
    arena.project(rambler.point, HUGE_VAL);
  }

  Reached best;
  const double decay = std::pow(effort.lastStride / effort.firstStride, 1.0 / effort.steps);
  attack.climb(
      ramblers, {effort.steps, effort.firstStride, decay}, [&](Rambler &rambler, double stride) {
        if (const double value = -rambler.value; value > best.value)
          best = {rambler.point, value, comfortOf(value, form, rambler.outputs)};
        rambler.step(arena, stride);
        return best.point.empty() || best.value < goal.value || best.comfort < goal.comfort;
      });
  return best.point.empty() ? best : confirm(ends, form, std::move(best.point));
}

Reached Ascent::confirm(const Ends &ends, const Form &form, std::vector<double> point) {
  const std::optional<Box> inputs = types.snap(point, ends);
  if (!inputs)
    return {};
  const approx_region around = regionBetween(inputs->lower, inputs->upper, APPROX_FLOAT64_EXACT);
  Query query;
  query.region = &around;
  query.precision = APPROX_PRECISION_F64;
  bounder.bound(APPROX_METHOD_IBP, {&query});
  Intervals enclosure(1, outputs);
  enclosure.lower = std::move(query.lower);
  enclosure.upper = std::move(query.upper);
  const double value = enclosure.times(0, weightsOf(form, 1)).lower;
  if (value == -HUGE_VAL)
    return {};
  return {std::move(point), value, comfortOf(value, form, enclosure.upper)};
}

std::vector<double> Ascent::evaluate(std::vector<double> point) {
  Climber climber;
  climber.point = std::move(point);
  climber.form.resize(outputs);
  attack.evaluate(std::array{&climber});
  return climber.outputs;
}

std::vector<double> Ascent::weightsOf(const Form &form, double sign) const {
  std::vector<double> weights(outputs);
  for (const vnnlib::Term &term : form)
    weights[term.index] = sign * term.weight.value;
  return weights;
}

double Ascent::comfortOf(double value, const Form &form, std::span<const double> output) const {
  double size = 0;
  for (const vnnlib::Term &term : form)
    size = std::max(size, std::abs(output[term.index]));
  return value / (2 * types.comfortableMargin(size)); // A lead's weights have a total size of 2.
}

} // namespace approx::runtime::verify
