#include "numeric/HalfSpace.h"

#include <array>
#include <numbers>

namespace approx::runtime {
namespace {

/// The exact sum has a term for each subset of its coordinates.
constexpr int kMostExact = 8;

/// Far more than the error of `exp` and `erfc`, which glibc keeps within a few last places.
constexpr double kLibraryError = 0x1p-44;

double clampToShare(double share) { return share > 0 ? std::min(share, 1.0) : 0; }

double powerOf(double base, int exponent) {
  double power = 1;
  for (int factor = 0; factor < exponent; ++factor)
    power *= base;
  return power;
}

/// The sum over subsets S of `widths` of (-1)^|S| max(level - the sum of S, 0)^power.
double alternatingSum(double level, std::span<const double> widths, int power) {
  double sum = powerOf(level, power);
  for (size_t first = 0; first < widths.size(); ++first)
    if (level > widths[first])
      sum -= alternatingSum(level - widths[first], widths.subspan(first + 1), power);
  return sum;
}

/// The terms of that sum cancel. For widths that add up to at most 1, this bounds its error at a
/// level, over the `divisor` that makes it a probability.
double cancellation(int count, double level, double divisor) {
  const int terms = 1 << count;
  return sumError(count * (count + 3) + terms, terms * powerOf(level, count) / divisor);
}

/// The probability that a sum of variables, each uniform from 0 to its width, is below `level`. The
/// narrow ones count as being at their upper ends, since they would cost more digits than they
/// gain.
double exactShare(double level, std::span<double> widths) {
  const auto sorted = std::min<ptrdiff_t>(std::ssize(widths), kMostExact);
  std::ranges::partial_sort(widths, widths.begin() + sorted, std::greater());
  int kept = 0;
  double span = 0;
  double divisor = 1;
  for (; kept < sorted; ++kept) {
    const double next = divisor * (kept + 1) * widths[kept];
    if (!(cancellation(kept + 1, (span + widths[kept]) / 2, next) < widths[kept] / 8))
      break;
    divisor = next;
    span += widths[kept];
  }
  for (const double narrow : widths.subspan(kept))
    level -= narrow;
  level -= sumError(std::ssize(widths) + 2, 1);
  if (level <= 0 || level >= span)
    return level > 0 && level >= span ? 1 : 0;
  const double nearer = std::min(level, span - level);
  const double tail = alternatingSum(nearer, widths.first(kept), kept) / divisor;
  return (level < span - level ? tail : 1 - tail) - cancellation(kept, nearer, divisor) -
         sumError(2 * kept + 4, 1);
}

/// The same for many variables, whose sum is `distance` above its mean at the level. A uniform
/// variable's tails are below those of a normal one of its variance (Chernoff). And the sum is
/// nearly normal (Berry and Esseen, with Shevtsova's constant).
double boundedShare(double distance, std::span<const double> widths) {
  constexpr double kBerryEsseen = 0.56;
  double variance = 0;
  double thirdMoment = 0;
  for (const double width : widths) {
    variance += width * width / 12;
    thirdMoment += width * width * width / 32;
  }
  const double covering = 1 + sumError(2 * std::ssize(widths) + 16, 1);
  const double z = distance / std::sqrt(variance) * (distance > 0 ? 1 / covering : covering);
  const double chernoff = z > 0 ? std::exp(-z * z / 2) * (1 + kLibraryError) : 1;
  const double skew = kBerryEsseen * thirdMoment / std::pow(variance, 1.5) * covering * covering;
  return 1 - std::min(chernoff, normalTail(z).upper + skew) - sumError(2, 1);
}

/// The coordinates whose intervals are still even about 0 count as normal, less their tails. The
/// others count as being where it is worst.
double wholeNormalShare(double constant, std::span<const double> slopes,
                        std::span<const double> lower, std::span<const double> upper) {
  double variance = 0;
  double tails = 0;
  for (size_t i = 0; i < slopes.size(); ++i) {
    if (lower[i] != -upper[i]) {
      constant += std::abs(slopes[i]);
    } else if (slopes[i] != 0) {
      variance += slopes[i] / upper[i] * (slopes[i] / upper[i]);
      tails += 2 * normalTail(upper[i]).upper;
    }
  }
  if (!(variance > 0x1p-900) || std::isinf(variance))
    return 0;
  const double covering = 1 + sumError(std::ssize(slopes) + 8, 1);
  const double z = constant / std::sqrt(variance) * (constant > 0 ? covering : 1 / covering);
  return addDown(normalTail(z).lower, -tails * covering);
}

} // namespace

double steepnessOf(std::span<const double> slopes) {
  double size = 0;
  for (const double slope : slopes)
    size += std::abs(slope);
  return size;
}

// The argument's rounding counts for more, the steeper the tail is.
Interval normalTail(double z) {
  z = std::clamp(z, -30.0, 30.0);
  const double tail = std::erfc(z / std::numbers::sqrt2) / 2;
  const double error = kLibraryError * (1 + std::max(z, 0.0) * z) * tail;
  return {z == 30 ? 0 : tail - error, std::min(tail + error, 1.0)};
}

double normalMassDown(Interval ends) {
  if (ends.upper <= 0)
    ends = {-ends.upper, -ends.lower};
  return clampToShare(addDown(normalTail(ends.lower).lower, -normalTail(ends.upper).upper));
}

// If a density varies by a factor R, its distribution is within log(R) / 4 of the uniform one.
double unevenness(Interval ends) {
  const double far = ends.magnitude();
  const double near = ends.mignitude();
  return (far - near) * (far + near) / 4 * (1 + sumError(4, 1));
}

double uniformShareBelow(double constant, std::span<const double> slopes) {
  const double size = steepnessOf(slopes);
  const double covering = 1 + sumError(std::ssize(slopes) + 2, 1);
  if (constant < -size * covering)
    return 1;
  if (!(constant < size) || !(size > 0x1p-900) || !(size < 0x1p900))
    return 0;
  // Scaling by a power of two is exact, but for what underflows.
  const double scale = std::ldexp(1, -std::ilogb(size * covering) - 2);
  thread_local std::vector<double> widths;
  widths.clear();
  for (const double slope : slopes)
    widths.push_back(2 * std::abs(slope) * scale);
  const double distance = -constant * scale - DBL_EPSILON;
  const double exact = exactShare(distance + size / covering * scale, widths);
  return clampToShare(
      std::ssize(widths) > kMostExact ? std::max(exact, boundedShare(distance, widths)) : exact);
}

double normalShareBelow(double constant, std::span<const double> slopes,
                        std::span<const double> lower, std::span<const double> upper) {
  const double size = steepnessOf(slopes);
  constant += sumError(2 * std::ssize(slopes) + 4, std::abs(constant) + size) + DBL_MIN;
  if (constant < -size || !(constant < size))
    return constant < -size ? 1 : 0;
  thread_local std::vector<double> even;
  even.clear();
  double raised = constant;
  for (size_t i = 0; i < slopes.size(); ++i) {
    const double apart = std::min(unevenness({lower[i], upper[i]}), 1.0);
    raised += std::abs(slopes[i]) * apart;
    if (apart < 1)
      even.push_back(slopes[i]);
  }
  return clampToShare(
      std::max(uniformShareBelow(raised, even), wholeNormalShare(constant, slopes, lower, upper)));
}

} // namespace approx::runtime
