#include "search/Attack.h"

#include "numeric/Norm.h"
#include "spec/Region.h"
#include "support/Error.h"

#include <cmath>
#include <numeric>

namespace approx::runtime {
namespace {

/// The nearest point of an l1 ball moves every coordinate towards the centre by the same amount.
void projectOnL1(const Arena &arena, std::span<double> point, double radius) {
  const auto shrunk = [&](size_t i, double amount) {
    const double moved = point[i] - std::clamp(point[i] - arena.center[i], -amount, amount);
    return std::clamp(moved, arena.low[i], arena.high[i]);
  };
  double tooLittle = 0;
  double enough = 0;
  for (size_t i = 0; i < point.size(); ++i)
    enough = std::max(enough, std::abs(point[i] - arena.center[i]));
  constexpr int kHalvings = 16;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double amount = (tooLittle + enough) / 2;
    double distance = 0;
    for (size_t i = 0; i < point.size(); ++i)
      distance += std::abs(shrunk(i, amount) - arena.center[i]);
    (distance > radius ? tooLittle : enough) = amount;
  }
  for (size_t i = 0; i < point.size(); ++i)
    point[i] = shrunk(i, enough);
}

} // namespace

double Arena::distanceTo(std::span<const double> point) const {
  std::vector<double> offset(center.size());
  std::ranges::transform(point, center, offset.begin(), std::minus());
  return lengthIn(norm, offset);
}

void Arena::project(std::span<double> point, double radius) const {
  if (norm == APPROX_NORM_1)
    projectOnL1(*this, point, radius);
  for (size_t i = 0; i < point.size(); ++i)
    point[i] = std::min(std::max(point[i], std::max(low[i], center[i] - radius)),
                        std::min(high[i], center[i] + radius));
  const double scale = norm == APPROX_NORM_2 ? radius / distanceTo(point) : 1;
  for (size_t i = 0; scale < 1 && i < point.size(); ++i)
    point[i] = center[i] + scale * (point[i] - center[i]);
}

double Climber::steepness(const Arena &arena) const {
  return lengthIn(dualOf(arena.norm), gradient);
}

void Climber::descend(const Arena &arena, double length, double radius) {
  const double scale = arena.norm == APPROX_NORM_INF ? 0 : length / steepness(arena);
  for (size_t i = 0; i < point.size(); ++i)
    if (gradient[i] != 0)
      point[i] -=
          arena.norm == APPROX_NORM_INF ? std::copysign(length, gradient[i]) : scale * gradient[i];
  arena.project(point, radius);
}

bool Attack::evaluate(const Arena &arena, std::span<Climber *const> climbers) {
  batch.reset(std::ssize(climbers));
  for (int64_t i = 0; i < batch.size(); ++i)
    std::ranges::copy(climbers[i]->form,
                      std::ranges::copy(climbers[i]->point, batch.arguments(i).begin()).out);
  supervisor.runBatch(worker, batch);
  for (int64_t i = 0; i < batch.size(); ++i) {
    if (!batch.hasFinished(i))
      return false;
    Climber &climber = *climbers[i];
    const std::span results = batch.results(i);
    climber.value =
        std::inner_product(climber.form.begin(), climber.form.end(), results.begin(), 0.0);
    climber.outputs.assign(results.begin(), results.begin() + std::ssize(climber.form));
    climber.gradient.assign(results.begin() + std::ssize(climber.form), results.end());
    for (size_t j = 0; j < climber.point.size(); ++j) {
      double &slope = climber.gradient[j];
      const bool isBlocked =
          slope > 0 ? climber.point[j] <= arena.low[j] : climber.point[j] >= arena.high[j];
      slope = isBlocked || !std::isfinite(slope) ? 0 : slope;
    }
  }
  return true;
}

} // namespace approx::runtime
