#include "spec/Distribution.h"

#include "numeric/HalfSpace.h"
#include "support/Error.h"

#include <algorithm>
#include <limits>

namespace approx::runtime {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

/// Bounds the error of `below`. A series has under 10,000 terms, each with five roundings of 2^-64
/// more than the last, and there are two in a quotient: 6e-15. A parameter's last digit changes the
/// result by under 2^-53 * 32 = 4e-15. What is left lets pow be off by 100,000 last places.
constexpr double kError = 0x1p-45;

/// The integral of t^(a-1) (1-t)^(b-1) from 0 to x, for x up to 1/2. All terms are positive, so
/// nothing cancels, and the result for x = 1/2 is far inside the range of a long double.
long double integral(long double x, long double a, long double b) {
  long double sum = 0;
  long double term = 1;
  for (int n = 0;; ++n) {
    sum += term;
    const long double ratio = x * (a + b + n) / (a + 1 + n);
    // The ratios tend to x from one side. Once below 3/4, the rest is at most three terms' worth.
    if (ratio < 0.75L && term < sum * 0x1p-66L)
      return std::pow(x, a) * std::pow(1 - x, b) / a * sum;
    term *= ratio;
  }
}

} // namespace

Distribution::Distribution(double alpha, double beta, double reach)
    : alpha(alpha == 0 && beta == 0 ? 1 : alpha), beta(alpha == 0 && beta == 0 ? 1 : beta),
      reach(reach) {
  for (const double parameter : {this->alpha, this->beta})
    if (!(parameter >= kLeastParameter) || parameter > kMostParameter)
      throw badInput("distribution: each parameter must be from ", kLeastParameter, " to ",
                     kMostParameter, ", and one is ", parameter);
  if (!isUniform() && reach == 0)
    total = integral(0.5, alpha, beta) + integral(0.5, beta, alpha);
}

Interval Distribution::stretched(Span span, double end) {
  return {multiplyUp(addUp(2 * span.begin, -1), end), multiplyDown(addDown(2 * span.end, -1), end)};
}

double Distribution::below(double t) const {
  return static_cast<double>(t <= 0.5 ? integral(t, alpha, beta) / total
                                      : 1 - integral(1 - t, beta, alpha) / total);
}

double Distribution::massDown(const Spans &spans) const {
  if (isUniform())
    return measureDown(spans);
  double mass = 0;
  for (const Span span : spans) {
    if (reach > 0) {
      mass = addDown(mass, normalMassDown(stretched(span, reach)));
      continue;
    }
    const double from = span.begin == 0 ? 0 : below(span.begin) + kError;
    const double to = span.end == 1 ? 1 : below(span.end) - kError;
    mass = addDown(mass, std::max(addDown(to, -from), 0.0));
  }
  return mass;
}

double Distribution::massOf(Span span) const {
  if (reach > 0)
    return normalMassDown(stretched(span, reach));
  return isUniform() ? length(span) : std::max(below(span.end) - below(span.begin), 0.0);
}

} // namespace approx::runtime
