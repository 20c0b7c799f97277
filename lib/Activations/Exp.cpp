#include "BuiltIn.h"

namespace approx {
namespace {
/// e^x
struct Exp final : Activation {
  Enclosure value(Enclosure x) const override { return exp(x); }

  Enclosure derivative(Enclosure x) const override { return exp(x); }

  Pieces pieces() const override {
    return {{.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Convex}};
  }
};
} // namespace

void addExp(ActivationTable &table) { table.add<Exp>("exp"); }
} // namespace approx
