#include "BuiltIn.h"
#include "Precision.h"

namespace approx {
namespace {
/// Rounds to the nearest float with so many bits of fraction, and a tie to the even one. It is
/// undefined where that would be infinite.
template <int FractionBits, int LargestExponent>
struct Narrowing : Activation {
  Enclosure value(Enclosure x) const override {
    const Expr lower = rounded(x.lower);
    return {lower, x.isPoint() ? lower : rounded(x.upper), false, x.isEstimate};
  }

  // That of the line, which is what an attack should follow.
  Enclosure derivative(Enclosure x) const override { return x.like(1); }

  Expr distanceFromLine(Enclosure x) const override {
    return max(std::ldexp(1, -FractionBits - 1) * binadeOf(abs(x).upper),
               Precision(x.lower).underflow());
  }

  Pieces pieces() const override {
    return {{.upTo = -limit(), .bend = Bend::Undefined},
            {.upTo = limit(), .slope = 1, .trend = Trend::Rising, .bend = Bend::Steps},
            {.upTo = kInfinity, .bend = Bend::Undefined}};
  }

private:
  /// The largest double that does not round to infinity.
  static double limit() {
    return std::nextafter(std::ldexp(2 - std::ldexp(1, -FractionBits - 1), LargestExponent), 0);
  }

  /// The power of two at or below |x|. Subnormal floats are spaced as the least normal ones are.
  static Expr binadeOf(Expr x) {
    const mlir::Type bits = x.builder().getIntegerType(Precision(x).pick(32, 64));
    const Expr exponent = x.bitcast(bits) & x.like(kInfinity).bitcast(bits);
    return max(exponent.bitcast(x.type()), std::ldexp(1, 1 - LargestExponent));
  }

  /// Adding a number whose last place is the narrow float's makes the processor round there.
  static Expr rounded(Expr x) {
    const Precision precision(x);
    if (precision.fractionBits() == FractionBits)
      return x;
    const Expr shift = std::ldexp(1.5, precision.fractionBits() - FractionBits) * binadeOf(x);
    return select(abs(x) <= precision.down(limit()), (x + shift) - shift, x * kInfinity);
  }
};

/// Where it has no kernel for the next node's float16, an engine may leave the rounding out.
struct PerhapsToFloat16 final : Narrowing<10, 15> {
  Enclosure value(Enclosure x) const override { return hull(Narrowing::value(x), x); }
};
} // namespace

void addNarrowing(ActivationTable &table) {
  table.add<Narrowing<7, 127>>("to_bfloat16");
  table.add<Narrowing<10, 15>>("to_float16");
  table.add<PerhapsToFloat16>("perhaps_to_float16");
  table.add<Narrowing<23, 127>>("to_float32");
}
} // namespace approx
