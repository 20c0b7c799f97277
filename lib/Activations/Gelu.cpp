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

/// x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))), with a sigmoid, which does not cancel.
struct GeluTanh final : Activation {
  static Enclosure factor(Enclosure x, double weight) {
    const double twiceRoot = 1.5957691216057308; // 2 * sqrt(2 / pi)
    return x.about(twiceRoot) * (1 + weight * x.about(0.044715) * square(x));
  }
  static Enclosure gate(Enclosure x) { return sigmoid(x * factor(x, 1)); }

  Enclosure value(Enclosure x) const override { return x * gate(x); }

  Enclosure derivative(Enclosure x) const override {
    return gate(x) * (1 + gate(-x) * (x * factor(x, 3)));
  }

  Pieces pieces() const override { return gatedPieces(-0.7524614220710163, 1.418504008790828); }
};
} // namespace

void addGelu(ActivationTable &table) {
  table.add<Gelu>("gelu");
  table.add<GeluTanh>("gelu_tanh");
}
} // namespace approx
