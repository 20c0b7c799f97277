#include "BuiltIn.h"

namespace approx {
namespace {
/// 1 / (1 + exp(-x))
struct Sigmoid final : Activation {
  Enclosure value(Enclosure x) const override { return sigmoid(x); }

  Enclosure derivative(Enclosure x) const override {
    return sigmoid(x) * within(1 - sigmoid(x), 0, 1);
  }

  Pieces pieces() const override {
    return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};
} // namespace

void addSigmoid(ActivationTable &table) { table.add<Sigmoid>("sigmoid"); }
} // namespace approx
