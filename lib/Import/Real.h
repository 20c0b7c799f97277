// Arithmetic on weights that keeps track of its own rounding.
#pragma once

#include <cstdint>
#include <vector>

namespace approx::importer {

/// A real number within `error` of `value`. Exact operations on exact numbers leave `error` zero.
struct Real {
  double value = 0;
  double error = 0;

  bool operator==(const Real &) const = default;
};

/// Holds any of ONNX's integers.
__extension__ using Whole = __int128;

/// Beyond 2^53 the integer is the value plus the whole error, so `wholeOf` gives it back.
Real exactly(Whole integer);
/// Of an element of a tensor of integers.
Whole wholeOf(Real x);

/// The least and the greatest that `x` can be, rounded outward.
std::pair<double, double> extremesOf(Real x);
/// Holds both numbers, and is exact if they are equal.
Real between(double low, double high);
Real hullOf(Real a, Real b);

Real operator-(Real x);
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
/// Refuses a divisor that may be zero.
Real operator/(Real a, Real b);
/// Refuses a number that may be negative.
Real squareRoot(Real x);

/// x / sqrt(a b + c) as an exact float and a small rest, whose error is about 2^-96 of the whole.
/// If the arguments are too vague for that, the first is the whole quotient and the rest is 0.
std::pair<Real, Real> splitQuotientByRoot(Real x, Real a, Real b, Real c);

/// An array of reals. As in a model's own weights, it stores no errors while all are zero, and
/// floats while all values are floats.
class Reals {
public:
  Reals() = default;
  explicit Reals(std::vector<double> exact) : centers(std::move(exact)) {}
  explicit Reals(std::vector<float> exact) : narrow(std::move(exact)) {}
  explicit Reals(const std::vector<Real> &reals) {
    for (const Real x : reals)
      append(x);
  }

  int64_t size() const { return std::ssize(narrow) + std::ssize(centers); }
  Real operator[](int64_t index) const {
    return {centers.empty() ? narrow[index] : centers[index], isExact() ? 0 : radii[index]};
  }
  void reserve(int64_t count) { narrow.reserve(count); }
  void append(Real x) {
    if (x.error != 0 || !isExact()) {
      radii.resize(size());
      radii.push_back(x.error);
    }
    if (const auto value = static_cast<float>(x.value); centers.empty() && value == x.value)
      narrow.push_back(value);
    else
      appendWide(x.value);
  }

  bool isExact() const { return radii.empty(); }
  bool isFinite() const;
  /// A copy.
  std::vector<double> values() const;
  /// Empty unless the values are stored as floats.
  const std::vector<float> &floats() const { return narrow; }
  /// Empty if `isExact`.
  const std::vector<double> &errors() const { return radii; }
  /// Not below any error divided by its value's magnitude. Infinite if a zero is inexact.
  double relativeError() const;

private:
  void appendWide(double value);

  /// One of these two is empty.
  std::vector<float> narrow;
  std::vector<double> centers;
  std::vector<double> radii;
};

} // namespace approx::importer
