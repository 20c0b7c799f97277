// The norm at x is the largest c . J(x) v for unit vectors c and v. Each step improves all three:
// v from the gradient, then c and x from differences across the region along v. Differences also
// see the kinks of a piecewise-linear network, whose second derivative is zero.
#include "search/Steepest.h"

#include "numeric/MatrixNorms.h"
#include "numeric/Norm.h"
#include "spec/Region.h"
#include "support/Rows.h"

#include <array>
#include <random>

namespace approx::runtime {
namespace {

using Vector = std::vector<double>;

/// Inside a query's region, however its decimals and the steps within it are rounded.
struct Interior {
  Interior(const approx_region &region, int64_t query, int64_t inputs);

  Arena arena;
  double radius = 0;
};

Interior::Interior(const approx_region &region, int64_t query, int64_t inputs)
    : arena{Vector(inputs), Vector(inputs), Vector(inputs), region.norm} {
  const auto shrunk = [](double eps, double size) {
    return std::max(0.0, eps * (1 - 1e-9) - sumError(4, size) - DBL_MIN);
  };
  Vector given(inputs);
  writeCenter(region, query, given);
  for (int64_t i = 0; i < inputs; ++i) {
    const Clip clip = clipOf(region, query, i);
    const bool isBox = isExplicitBox(region);
    const double reach = isBox ? 0 : shrunk(valueAt(region.eps, query, i), std::abs(given[i]));
    const double low = isBox ? valueAt(region.lower, query, i) : given[i] - reach;
    const double high = isBox ? valueAt(region.upper, query, i) : given[i] + reach;
    arena.low[i] = std::clamp(low, clip.low, clip.high);
    arena.high[i] = std::clamp(high, clip.low, clip.high);
    arena.center[i] = std::clamp(given[i], arena.low[i], arena.high[i]);
    radius = std::max({radius, arena.high[i] - arena.center[i], arena.center[i] - arena.low[i]});
  }
  if (region.norm != APPROX_NORM_INF)
    radius = shrunk(valueAt(region.eps, query, 0) - arena.distanceTo(given) * (1 + 1e-9),
                    lengthIn(region.norm, given) + lengthIn(region.norm, arena.center));
}

/// The vector of unit length in `norm` whose product with this one is largest.
Vector alignedWith(Vector vector, int32_t norm) {
  const auto size = [](double element) { return std::abs(element); };
  const auto largest = std::ranges::max_element(vector, {}, size) - vector.begin();
  const double length = lengthIn(APPROX_NORM_2, vector);
  for (int64_t i = 0; i < std::ssize(vector); ++i)
    if (norm == APPROX_NORM_2)
      vector[i] = length > 0 ? vector[i] / length : i == 0;
    else
      vector[i] = norm == APPROX_NORM_1 && i != largest ? 0 : std::copysign(1, vector[i]);
  return vector;
}

struct Start : Climber {
  Vector anchor; ///< A random point of the region.
  double radius = 0;
  int stepsLeft = 0;
};

class Ascent {
public:
  Ascent(Attack &attack, const JacobianQuery &query, int32_t norm)
      : attack(attack), query(query), norm(norm), outputs(attack.program().outputs),
        interior(*query.about.region, query.about.index, attack.program().inputs),
        random(attack.program().inputs) {}

  /// Start 0 is at the centre. Each begins with the row whose bound ranks as it does.
  Vector steepestOf(int64_t count, int steps) {
    constexpr double kDecay = 0.75;
    std::vector<Start> starts;
    for (int index = 0; index < count && interior.radius > 0 && !isOverdue(); ++index) {
      Start &start = starts.emplace_back();
      start.radius = std::isfinite(interior.radius) ? interior.radius : std::ldexp(1, index);
      start.anchor = randomPoint(start.radius);
      start.form = formOf(firstWeights(index));
      start.point = index == 0 ? interior.arena.center : start.anchor;
      start.stepsLeft = steps;
      leaveKinks(start);
    }
    Vector best = interior.arena.center;
    double bestSteepness = 0;
    attack.climb(starts, {steps + 1, 1, kDecay}, [&](Start &here, double share) {
      const double steepness = lengthIn(dualOf(norm), here.gradient);
      if (steepness > bestSteepness && std::isfinite(interior.arena.distanceTo(here.point))) {
        bestSteepness = steepness;
        best = here.point;
      }
      return here.stepsLeft-- > 0 && advance(here, share * here.radius);
    });
    return best;
  }

private:
  /// A point on a kink confirms less than it seems to have.
  void leaveKinks(Start &here) const {
    for (size_t i = 0; i < here.point.size(); ++i)
      here.point[i] += 1e-5 * (here.anchor[i] - here.point[i]);
    interior.arena.project(here.point, here.radius);
  }

  bool advance(Start &here, double length) {
    const Vector along = alignedWith(here.gradient, norm);
    const double scale = length / lengthIn(interior.arena.norm, along);
    Climber ahead{here.form, here.point, 0, {}, {}};
    Climber behind = ahead;
    for (size_t i = 0; i < along.size(); ++i) {
      ahead.point[i] += scale * along[i];
      behind.point[i] -= scale * along[i];
    }
    if (!attack.evaluate(std::array{&ahead, &behind}))
      return false;
    std::ranges::transform(behind.gradient, ahead.gradient, here.gradient.begin(), std::minus());
    if (here.steepness(interior.arena) > 0)
      here.descend(interior.arena, length, here.radius);
    leaveKinks(here);
    std::ranges::transform(ahead.outputs, behind.outputs, ahead.outputs.begin(), std::minus());
    if (const Vector rises = rowsAt(ahead.outputs); std::isfinite(lengthIn(APPROX_NORM_1, rises)))
      here.form = formOf(alignedWith(rises, dualOf(norm)));
    return true;
  }

  Vector randomPoint(double radius) {
    const Arena &arena = interior.arena;
    Vector point = arena.center;
    for (double &input : point)
      input += radius * std::uniform_real_distribution(-1.0, 1.0)(random);
    arena.project(point, radius);
    return point;
  }

  Vector firstWeights(int start) const {
    std::vector<int64_t> ranked = rivalsOf(-1, query.bounds.rows);
    Vector lengths(ranked.size());
    for (const int64_t row : ranked)
      lengths[row] = rowNormUp(query.bounds, row, dualOf(norm), query.sums[row]);
    std::ranges::stable_sort(ranked, std::greater(), [&](auto row) { return lengths[row]; });
    Vector weights(ranked.size());
    weights[ranked[start % ranked.size()]] = 1;
    return weights;
  }

  /// Calls `visit(row, output, coefficient)` for an objective that has rows.
  template <typename Visit>
  void eachCoefficient(const Visit &visit) const {
    const Query &about = query.about;
    for (int64_t row = 0; row < query.bounds.rows; ++row) {
      if (about.isAboutMargins()) {
        visit(row, about.label, 1);
        visit(row, about.rows[row], -1);
        continue;
      }
      const Vector form = query.coefficients(row, outputs);
      for (int64_t output = 0; output < outputs; ++output)
        visit(row, output, form[output]);
    }
  }

  /// A weighted sum of the rows, as a form of the outputs.
  Vector formOf(const Vector &weights) const {
    if (query.about.rows.empty())
      return weights;
    Vector form(outputs);
    eachCoefficient([&](auto row, auto output, double c) { form[output] += weights[row] * c; });
    return form;
  }

  Vector rowsAt(const Vector &values) const {
    if (query.about.rows.empty())
      return values;
    Vector rows(query.bounds.rows);
    eachCoefficient([&](auto row, auto output, double c) { rows[row] += c * values[output]; });
    return rows;
  }

  Attack &attack;
  const JacobianQuery &query;
  int32_t norm;
  int64_t outputs;
  Interior interior;

  std::minstd_rand random;
};

} // namespace

std::vector<double> findSteepest(Attack &attack, const JacobianQuery &query, int32_t norm) {
  // The bound from above costs hundreds of passes for each row, and a step here about six.
  constexpr int64_t kSmallNetwork = 1 << 12;
  const bool isSmall = attack.program().work() <= kSmallNetwork;
  const int64_t starts = isSmall ? 6 : std::min<int64_t>(query.bounds.rows, 3);
  // A query that was stopped before it had slopes may have no label either.
  return Ascent(attack, query, norm).steepestOf(query.hasSlopes ? starts : 0, isSmall ? 8 : 3);
}

} // namespace approx::runtime
