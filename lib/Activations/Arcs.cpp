#include "BuiltIn.h"

namespace approx {
namespace {
/// The arctangent.
struct Atan final : Activation {
  Enclosure value(Enclosure x) const override { return atan(x); }

  Enclosure derivative(Enclosure x) const override { return 1 / (1 + square(x)); }

  Pieces pieces() const override {
    return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};

/// The arcsine.
struct Asin final : Activation {
  // Not 1 - x^2, which loses its digits near the ends.
  static Enclosure cosine(Enclosure x) { return sqrt((1 - x) * (1 + x)); }

  // By half the angle, whose tangent stays finite.
  Enclosure value(Enclosure x) const override { return 2 * atan(x / (1 + cosine(x))); }

  Enclosure derivative(Enclosure x) const override { return 1 / cosine(x); }

  Pieces pieces() const override {
    return {{.upTo = -1, .bend = Bend::Undefined},
            {.upTo = 0, .trend = Trend::Rising, .bend = Bend::Concave},
            {.upTo = 1, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .bend = Bend::Undefined}};
  }
};

/// The inverse of the hyperbolic cosine.
struct Acosh final : Activation {
  // Two roots, since the square would overflow.
  static Enclosure sine(Enclosure x) { return sqrt(x - 1) * sqrt(x + 1); }

  Enclosure value(Enclosure x) const override { return log(x + sine(x)); }

  Enclosure derivative(Enclosure x) const override { return 1 / sine(x); }

  Pieces pieces() const override {
    return {{.upTo = 1, .bend = Bend::Undefined},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};
} // namespace

void addArcs(ActivationTable &table) {
  table.add<Acosh>("acosh");
  table.add<Asin>("asin");
  table.add<Atan>("atan");
}
} // namespace approx
