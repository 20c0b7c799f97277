#include "Real.h"

#include "Refusal.h"
#include "approx/Support/Rounding.h"

#include <llvm/ADT/APFloat.h>

#include <algorithm>

namespace approx::importer {
namespace {

// Upper bounds on sums, products and quotients of magnitudes, in which zero stays zero.
double sumUp(double a, double b) { return a == 0 || b == 0 ? a + b : roundedUp(a + b); }
double productUp(double a, double b) { return a == 0 || b == 0 ? 0 : roundedUp(a * b); }
double quotientUp(double a, double b) { return a == 0 ? 0 : roundedUp(a / b); }

/// Whether a * b is `product` over the reals. Near underflow a residual can vanish, so there the
/// answer is no.
bool isProduct(double a, double b, double product) {
  if (a == 0 || b == 0)
    return product == 0;
  if (std::abs(a) == 1 || std::abs(b) == 1)
    return a * b == product;
  return std::abs(product) >= kUnderflow && std::fma(a, b, -product) == 0;
}

/// Bounds the error of the one operation that gave `rounded`. The step up covers underflow.
double roundingError(double rounded) { return roundedUp(std::abs(rounded) * kUnitRoundoff); }

} // namespace

Real exactly(Whole integer) {
  auto value = static_cast<double>(integer);
  if (static_cast<Whole>(value) > integer)
    value = std::nextafter(value, -kInfinity);
  return {value, static_cast<double>(integer - static_cast<Whole>(value))};
}

Whole wholeOf(Real x) { return static_cast<Whole>(x.value) + static_cast<Whole>(x.error); }

std::pair<double, double> extremesOf(Real x) {
  if (x.error == 0)
    return {x.value, x.value};
  return {-roundedUp(x.error - x.value), roundedUp(x.value + x.error)};
}

Real between(double low, double high) {
  if (low == high)
    return {low};
  const double middle = low / 2 + high / 2;
  return {middle, roundedUp(std::max(high - middle, middle - low))};
}

Real hullOf(Real a, Real b) {
  return between(std::min(extremesOf(a).first, extremesOf(b).first),
                 std::max(extremesOf(a).second, extremesOf(b).second));
}

Real operator-(Real x) { return {-x.value, x.error}; }

Real operator+(Real a, Real b) {
  // Knuth's two-sum, which yields the rounding error exactly.
  const double sum = a.value + b.value;
  const double shareOfB = sum - a.value;
  const double lost = (a.value - (sum - shareOfB)) + (b.value - shareOfB);
  return {sum, sumUp(sumUp(a.error, b.error), std::abs(lost))};
}

Real operator-(Real a, Real b) { return a + -b; }

Real operator*(Real a, Real b) {
  const double product = a.value * b.value;
  const double inherited = sumUp(productUp(std::abs(a.value), b.error),
                                 productUp(a.error, sumUp(std::abs(b.value), b.error)));
  return {product,
          sumUp(inherited, isProduct(a.value, b.value, product) ? 0 : roundingError(product))};
}

Real operator/(Real a, Real b) {
  const double leastDivisor =
      b.error == 0 ? std::abs(b.value) : -roundedUp(b.error - std::abs(b.value));
  if (!(leastDivisor > 0))
    refuse(kDividesByZero);
  const double quotient = a.value / b.value;
  const double rounding = isProduct(quotient, b.value, a.value) ? 0 : roundingError(quotient);
  // (a + d) / (b + e) - a / b = (d - e a / b) / (b + e)
  const double numerator = sumUp(a.error, productUp(sumUp(std::abs(quotient), rounding), b.error));
  return {quotient, sumUp(quotientUp(numerator, leastDivisor), rounding)};
}

Real squareRoot(Real x) {
  if (!(x.value >= x.error))
    refuse("It takes the square root of a negative number. Check the model's constants, and "
           "export it again.");
  const double root = std::sqrt(x.value);
  // |sqrt(x + d) - sqrt(x)| = |d| / (sqrt(x + d) + sqrt(x))
  const double inherited = quotientUp(x.error, std::nextafter(root, 0.0));
  return {root, sumUp(inherited, isProduct(root, root, x.value) ? 0 : roundingError(root))};
}

std::pair<Real, Real> splitQuotientByRoot(Real x, Real a, Real b, Real c) {
  const Real square = a * b + c;
  const Real whole = x / squareRoot(square);
  const auto isModerate = [](Real y) { return std::abs(std::logb(y.value)) < 200; };
  if (whole.error == 0 || x.error + a.error + b.error + c.error > 0 || a.value * b.value < 0 ||
      c.value < 0 || !isModerate(x) || !isModerate(square))
    return {whole, {}};
  // The head is set apart, so that the rest is never lost in its own error.
  const Real head{whole.value * (1 + 0x1p-46)};
  const auto quad = [](Real y) {
    llvm::APFloat number(y.value);
    bool losesBits = false;
    number.convert(llvm::APFloat::IEEEquad(), llvm::RoundingMode::NearestTiesToEven, &losesBits);
    return number;
  };
  // This cancels 45 of 113 bits. And q - h = (q^2 - h^2) / (q + h).
  llvm::APFloat excess =
      quad(x) * quad(x) - quad(head) * quad(head) * (quad(a) * quad(b) + quad(c));
  bool losesBits = false;
  excess.convert(llvm::APFloat::IEEEdouble(), llvm::RoundingMode::NearestTiesToEven, &losesBits);
  const double rounded = excess.convertToDouble();
  return {head, Real{rounded, 2 * roundingError(rounded)} / (square * (whole + head))};
}

void Reals::appendWide(double value) {
  if (centers.empty()) {
    centers.reserve(narrow.capacity());
    centers.assign(narrow.begin(), narrow.end());
    narrow = std::vector<float>();
  }
  centers.push_back(value);
}

std::vector<double> Reals::values() const {
  return centers.empty() ? std::vector<double>(narrow.begin(), narrow.end()) : centers;
}

bool Reals::isFinite() const {
  const auto finite = [](double x) { return std::isfinite(x); };
  return std::ranges::all_of(narrow, finite) && std::ranges::all_of(centers, finite) &&
         std::ranges::all_of(radii, finite);
}

double Reals::relativeError() const {
  double largest = 0;
  for (int64_t index = 0; index < std::ssize(radii); ++index)
    largest = std::max(largest, quotientUp(radii[index], std::abs((*this)[index].value)));
  return largest;
}

} // namespace approx::importer
