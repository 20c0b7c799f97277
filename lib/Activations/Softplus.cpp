#include "BuiltIn.h"

namespace approx {
namespace {
/// log(1 + exp(x))
struct Softplus : Activation {
  Enclosure value(Enclosure x) const override { return softplus(x); }

  Enclosure derivative(Enclosure x) const override { return sigmoid(x); }

  Pieces pieces() const override {
    return {{.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Convex}};
  }
};

/// PyTorch's, which is x itself past a threshold.
struct ThresholdSoftplus final : Softplus {
  explicit ThresholdSoftplus(double threshold) : threshold(threshold) {}

  // log(1 + exp(x)) - x and 1 - sigmoid(x) are both below exp(-x).
  std::optional<Jump> jump() const override {
    const double gap = std::exp(-std::min(threshold, 64.0)) * (1 + 0x1p-40);
    return Jump{.at = threshold, .onto = {.upTo = kInfinity, .slope = 1}, .gap = gap};
  }

  double threshold;
};
} // namespace

void addSoftplus(ActivationTable &table) {
  table.add<Softplus>("softplus");
  table.add<ThresholdSoftplus, 1>("threshold_softplus");
}
} // namespace approx
