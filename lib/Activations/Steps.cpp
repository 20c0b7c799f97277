#include "BuiltIn.h"
#include "Precision.h"

namespace approx {
namespace {
/// A rising staircase whose value at a point is exact.
struct Staircase : Activation {
  virtual Expr at(Expr x) const = 0;

  Enclosure value(Enclosure x) const override {
    const Expr lower = at(x.lower);
    return {lower, x.isPoint() ? lower : at(x.upper), false, x.isEstimate};
  }

  static Piece levels(double slope, double upTo = kInfinity) {
    return {.upTo = upTo,
            .slope = slope,
            .trend = Trend::Rising,
            .bend = Bend::Steps,
            .hasLevels = true};
  }
};

/// `Low` below 0, 0 at 0, and 1 above.
template <int Low>
struct Threshold final : Staircase {
  Expr at(Expr x) const override { return select(x > 0, x.like(1), select(x < 0, x.like(Low), 0)); }

  // That of a softsign, for an attack to follow.
  Enclosure derivative(Enclosure x) const override { return 1 / square(1 + abs(x)); }

  Expr endOfStep(Expr level) const override { return level.like(0); }
  Pieces pieces() const override { return {levels(0)}; }
};

/// To the nearest integer, and a tie to the even one.
struct Round : Staircase {
  // From `whole` on, every number is an integer. Below it, adding it makes the processor round.
  Expr at(Expr x) const override {
    const double whole = std::ldexp(1, Precision(x).fractionBits());
    const Expr shift = select(x < 0, x.like(-whole), whole);
    return select(abs(x) < whole, (x + shift) - shift, x);
  }

  Enclosure derivative(Enclosure x) const override { return x.like(1); }
  Expr distanceFromLine(Enclosure x) const override { return x.lower.like(0.5); }
  Expr endOfStep(Expr level) const override { return level + 0.5; }
  Pieces pieces() const override { return {levels(1)}; }
};

struct Floor final : Round {
  Expr at(Expr x) const override {
    const Expr nearest = Round::at(x);
    return select(nearest > x, nearest - 1, nearest);
  }

  Expr endOfStep(Expr level) const override { return level + 1; }

  Pieces pieces() const override {
    Pieces pieces = Round::pieces();
    pieces.front().intercept = -0.5;
    return pieces;
  }
};

/// Towards zero. It is undefined where that would be below `least` or above `most`.
struct Truncate final : Staircase {
  Truncate(double least, double most) : least(least), most(most) {}

  Expr at(Expr x) const override {
    const Expr size = Floor().at(abs(x));
    const Expr whole = select(x < 0, 0 - size, size);
    const Precision precision(x);
    return select((whole >= precision.up(least)) & (whole <= precision.down(most)), whole,
                  x * kInfinity);
  }

  Enclosure derivative(Enclosure x) const override { return x.like(1); }
  Expr distanceFromLine(Enclosure x) const override { return x.lower.like(1); }
  Expr endOfStep(Expr level) const override { return select(level < 0, level, level + 1); }

  Pieces pieces() const override {
    return {{.upTo = std::nextafter(least - 1, 0), .bend = Bend::Undefined},
            levels(1, std::nextafter(most + 1, 0)),
            {.upTo = kInfinity, .bend = Bend::Undefined}};
  }

  double least;
  double most;
};
} // namespace

void addSteps(ActivationTable &table) {
  table.add<Floor>("floor");
  table.add<Round>("round");
  table.add<Threshold<-1>>("sign");
  table.add<Threshold<0>>("step");
  table.add<Truncate, 2>("truncate");
}
} // namespace approx
