#include "Bounds.h"

namespace approx {
namespace {

class Activated final : public Neuronwise {
public:
  Activated(net::ActivationAttr function, bool isAlwaysDefined)
      : f(activations().find(function)), isAlwaysDefined(isAlwaysDefined) {}

  bool makesZeros() const override { return approx::makesZeros(f->pieces()); }
  Interval imageOf(const Body &, Interval x) const override {
    const Interval image = formula::imageOf(*f, x);
    if (isAlwaysDefined)
      return image;
    return {select(isDefined(x), image.lower, NAN), select(isDefined(x), image.upper, NAN)};
  }
  Expr isUnstable(const Body &, Interval x) const override { return approx::isUnstable(*f, x); }

  Relaxation linesAround(const Body &, Interval x, Expr isParallel) const override {
    const Relaxation crown = formula::linesAround(*f, x);
    const Band band = formula::bandAround(*f, x);
    const auto choose = [&](Side side, Expr intercept) {
      const Line edge{band.slope, intercept};
      return Side{either(isParallel, edge, side.usual), either(isParallel, edge, side.other)};
    };
    return {choose(crown.below, band.offset.lower), choose(crown.above, band.offset.upper)};
  }

private:
  std::unique_ptr<Activation> f;
  bool isAlwaysDefined;
};

/// The products d * x fill two cones that meet at 0. Above them lies the chord of their upper edge,
/// which is that edge itself if x keeps its sign. RecurJac takes level lines in place of chords.
class Product final : public Neuronwise {
public:
  explicit Product(const Buffers &factors) : factors(factors) {}

  bool makesZeros() const override { return kernel::isSparse(factors.planes[0]); }

  Interval imageOf(const Body &body, Interval x) const override {
    return offsetFrom(body.constant(0), boundsIn(body, factors), x);
  }

  Expr isUnstable(const Body &body, Interval x) const override {
    const Interval d = boundsIn(body, factors);
    return differs(d.lower, d.upper) & !(isKnown(x) & ((x.lower >= 0) | (x.upper <= 0)));
  }

  Relaxation linesAround(const Body &body, Interval x, Expr isParallel) const override {
    const Interval d = boundsIn(body, factors);
    const Expr left = min(x.lower, 0);
    const Expr right = max(x.upper, 0);
    const auto slopeFor = [&](Expr onLeft, Expr onRight) {
      const Expr chord = (onRight * right - onLeft * left) / (right - left);
      return select(isParallel & isUnstable(body, x), 0, clamp(chord, d.lower, d.upper));
    };
    const Expr slopeBelow = slopeFor(d.upper, d.lower);
    const Expr slopeAbove = slopeFor(d.lower, d.upper);
    const Line below{slopeBelow, offsetFrom(slopeBelow, d, x).lower};
    const Line above{slopeAbove, offsetFrom(slopeAbove, d, x).upper};
    return {{below, below}, {above, above}};
  }

private:
  static Expr isKnown(Interval x) { return magnitudeOf(x) < kInfinity; }

  /// Contains d * x - slope * x.
  static Interval offsetFrom(Expr slope, Interval d, Interval x) {
    const Enclosure offset =
        (Enclosure{d.lower, d.upper} - Enclosure::exactly(slope)) * Enclosure{x.lower, x.upper};
    const Expr isExact = equals(d.lower, slope) & equals(d.upper, slope) & isKnown(d);
    const auto checked = [&](Expr end) {
      return select(isExact, 0, select(isKnown(d) & isKnown(x), end, NAN));
    };
    return {checked(offset.lower), checked(offset.upper)};
  }

  Buffers factors;
};

} // namespace

std::unique_ptr<Neuronwise> Neuronwise::activation(net::ActivationAttr function,
                                                   bool isAlwaysDefined) {
  return std::make_unique<Activated>(function, isAlwaysDefined);
}

std::unique_ptr<Neuronwise> Neuronwise::product(const Buffers &factors) {
  return std::make_unique<Product>(factors);
}

} // namespace approx
