#include "numeric/Binomial.h"

#include <cmath>

namespace approx::runtime {
namespace {

long double logFactorial(long double n) {
  int sign = 0;
  return lgammal_r(n + 1, &sign);
}

/// The chance of at most k successes, for p above k / n. The terms fall from the kth down.
double lowerTail(double k, double n, double p) {
  double sum = 0;
  double term = 1;
  for (double i = k; term > 1e-17 * sum; --i) {
    sum += term;
    term *= i * (1 - p) / ((n - i + 1) * p);
  }
  const long double wide = p;
  return sum *
         static_cast<double>(std::exp(logFactorial(n) - logFactorial(k) - logFactorial(n - k) +
                                      k * std::log(wide) + (n - k) * std::log1p(-wide)));
}

double upperEnd(int64_t successes, int64_t trials, double tail) {
  if (successes == trials)
    return 1;
  const auto k = static_cast<double>(successes);
  const auto n = static_cast<double>(trials);
  double low = k / n;
  double high = 1;
  while (high - low > 1e-7 * (high - k / n) + 1e-15) {
    const double middle = (low + high) / 2;
    (lowerTail(k, n, middle) > tail ? low : high) = middle;
  }
  return high;
}

} // namespace

Confidence clopperPearson(int64_t successes, int64_t trials, double risk) {
  return {1 - upperEnd(trials - successes, trials, risk / 2),
          upperEnd(successes, trials, risk / 2)};
}

} // namespace approx::runtime
