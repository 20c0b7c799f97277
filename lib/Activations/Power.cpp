#include "BuiltIn.h"

namespace approx {
namespace {
/// x to a constant power. Only an integer power takes a negative x, and 0^0 is 1.
struct Power : Activation {
  explicit Power(double exponent) : exponent(exponent) {}

  Enclosure value(Enclosure x) const override { return pow(x, exponent); }

  Enclosure derivative(Enclosure x) const override {
    const double lowered = exponent - 1;
    const bool isExact = lowered + 1 == exponent && exponent - lowered == 1;
    return exponent * (isExact ? pow(x, lowered) : pow(x, exponent) / x);
  }

  Pieces pieces() const override {
    if (exponent == 0 || exponent == 1)
      return {{.upTo = kInfinity, .slope = exponent, .intercept = 1 - exponent}};
    Pieces pieces{negativeHalf()};
    if (exponent < 0)
      pieces.push_back({.upTo = 0, .bend = Bend::Undefined});
    pieces.push_back({.upTo = kInfinity,
                      .trend = exponent > 0 ? Trend::Rising : Trend::Falling,
                      .bend = exponent > 0 && exponent < 1 ? Bend::Concave : Bend::Convex});
    return pieces;
  }

  Piece negativeHalf() const {
    if (std::fmod(exponent, 1) != 0)
      return {.upTo = 0, .bend = Bend::Undefined};
    const bool isOdd = std::fmod(exponent, 2) != 0;
    return {.upTo = 0,
            .trend = isOdd == (exponent > 0) ? Trend::Rising : Trend::Falling,
            .bend = isOdd ? Bend::Concave : Bend::Convex};
  }

  double exponent;
};

template <int Numerator, int Denominator = 1>
struct FixedPower final : Power {
  FixedPower() : Power(static_cast<double>(Numerator) / Denominator) {}
};

/// x^(1 / degree), for a degree above 1. No double need hold that exponent.
struct Root final : Activation {
  explicit Root(double degree) : degree(degree) {}

  Enclosure value(Enclosure x) const override { return exp(log(x) / degree); }
  Enclosure derivative(Enclosure x) const override { return value(x) / (degree * x); }

  Pieces pieces() const override {
    if (!(degree > 1))
      return {{.upTo = kInfinity, .bend = Bend::Undefined}};
    return {{.upTo = 0, .bend = Bend::Undefined},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }

  double degree;
};
} // namespace

void addPower(ActivationTable &table) {
  table.add<Power, 1>("pow");
  table.add<FixedPower<-1>>("reciprocal");
  table.add<Root, 1>("root");
  table.add<FixedPower<1, 2>>("sqrt");
  table.add<FixedPower<2>>("square");
}
} // namespace approx
