#include "search/Attack.h"

#include "numeric/Norm.h"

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

void Climber::dropBlocked(const Arena &arena) {
  for (size_t i = 0; i < point.size(); ++i)
    if (gradient[i] > 0 ? point[i] <= arena.low[i] : point[i] >= arena.high[i])
      gradient[i] = 0;
}

void Climber::descend(const Arena &arena, double length, double radius) {
  const double scale = arena.norm == APPROX_NORM_INF ? 0 : length / steepness(arena);
  for (size_t i = 0; i < point.size(); ++i) {
    const double stride = arena.stepsByWidth ? length * (arena.high[i] - arena.low[i]) : length;
    if (gradient[i] != 0)
      point[i] -=
          arena.norm == APPROX_NORM_INF ? std::copysign(stride, gradient[i]) : scale * gradient[i];
  }
  arena.project(point, radius);
}

bool Attack::evaluate(std::span<Climber *const> climbers) {
  const auto write = [&](int64_t i, GradientRecord record) {
    std::ranges::copy(climbers[i]->point, record.input().begin());
    std::ranges::copy(climbers[i]->form, record.form().begin());
  };
  if (worker.run(batch, std::ssize(climbers), write) < std::ssize(climbers))
    return false;
  for (int64_t i = 0; i < batch.size(); ++i) {
    Climber &climber = *climbers[i];
    const Returned output = batch[i].output();
    climber.outputs.assign(output.begin(), output.end());
    climber.value = std::inner_product(output.begin(), output.end(), climber.form.begin(), 0.0);
    climber.gradient.resize(climber.point.size());
    std::ranges::transform(batch[i].gradient(), climber.gradient.begin(),
                           [](double slope) { return std::isfinite(slope) ? slope : 0; });
  }
  return true;
}

} // namespace approx::runtime
