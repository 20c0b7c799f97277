#include "BuiltIn.h"

#include <numbers>

namespace approx {
namespace {
/// x times the probability that a standard normal variable is below x.
struct Gelu final : Activation {
  static Enclosure below(Enclosure x) { return 0.5 * erfc(-x * x.about(std::numbers::sqrt2 / 2)); }

  Enclosure value(Enclosure x) const override { return x * below(x); }

  Enclosure derivative(Enclosure x) const override {
    const double peak = std::numbers::inv_sqrtpi * (std::numbers::sqrt2 / 2);
    return below(x) + x * (x.like(peak, 4 * kUnitRoundoff * peak) * exp(-0.5 * square(x)));
  }

  Pieces pieces() const override { return gatedPieces(-0.7517915246935645, std::numbers::sqrt2); }
};

/// x / 2 * (1 + tanh(a x + b x^3)), with a sigmoid, which does not cancel.
struct CubicGate : Activation {
  /// 2 (a + weight b x^2)
  virtual Enclosure factor(Enclosure x, double weight) const = 0;
  Enclosure gate(Enclosure x) const { return sigmoid(x * factor(x, 1)); }

  Enclosure value(Enclosure x) const override { return x * gate(x); }

  Enclosure derivative(Enclosure x) const override {
    return gate(x) * (1 + gate(-x) * (x * factor(x, 3)));
  }
};

/// With a = sqrt(2 / pi) and b = 0.044715 a.
struct GeluTanh final : CubicGate {
  Enclosure factor(Enclosure x, double weight) const override {
    const double twiceRoot = 1.5957691216057308; // 2 * sqrt(2 / pi)
    return x.about(twiceRoot) * (1 + weight * x.about(0.044715) * square(x));
  }

  Pieces pieces() const override { return gatedPieces(-0.7524614220710163, 1.418504008790828); }
};

/// With a model's own a and b.
struct GeluCubic final : CubicGate {
  GeluCubic(double a, double b) : a(a), b(b) {}

  Enclosure factor(Enclosure x, double weight) const override {
    return 2 * a + weight * x.like(2 * b) * square(x);
  }

  /// With g = a x + b x^3, the second derivative is even, and above 0 it has the sign of
  /// (2 g' + x g'') / (2 x g'^2) - tanh(g). That falls throughout, so it has one root.
  Pieces pieces() const override {
    if (a < 0.25 || b < 0 || !std::isfinite(a + b))
      return {{.upTo = kInfinity, .bend = Bend::Varies}};
    const auto g = [&](Wide x) { return x * (a + b * x * x); };
    const auto slope = [&](Wide x) { return a + 3 * (b * x * x); };
    const double inflection = lastWhere([&](Wide x) {
      return slope(x) + 3 * (b * x * x) > x * slope(x) * slope(x) * std::tanh(g(x));
    });
    const double minimum =
        lastWhere([&](Wide x) { return x * slope(x) * (1 + std::tanh(g(x))) < 1; });
    return gatedPieces(-minimum, inflection);
  }

  using Wide = long double;

  /// Where a test that holds near 0 stops holding. Both of ours do so before 2 / a.
  static double lastWhere(llvm::function_ref<bool(Wide)> holds) {
    Wide x = 0;
    for (int place = 2; place > -56; --place)
      if (const Wide next = x + std::ldexp(Wide{1}, place); holds(next))
        x = next;
    return static_cast<double>(x);
  }

  double a;
  double b;
};
} // namespace

void addGelu(ActivationTable &table) {
  table.add<Gelu>("gelu");
  table.add<GeluCubic, 2>("gelu_cubic");
  table.add<GeluTanh>("gelu_tanh");
}
} // namespace approx
