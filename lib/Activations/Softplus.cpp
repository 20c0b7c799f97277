#include "BuiltIn.h"

namespace approx {
namespace {
/// log(1 + exp(x))
struct Softplus final : Activation {
  Enclosure value(Enclosure x) const override { return softplus(x); }

  Enclosure derivative(Enclosure x) const override { return sigmoid(x); }

  Pieces pieces() const override {
    return {{.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Convex}};
  }
};
} // namespace

void addSoftplus(ActivationTable &table) { table.add<Softplus>("softplus"); }
} // namespace approx
