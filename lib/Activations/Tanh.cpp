#include "BuiltIn.h"

namespace approx {
namespace {
/// The hyperbolic tangent.
struct Tanh final : Activation {
  Enclosure value(Enclosure x) const override { return tanh(x); }

  // Not 1 / cosh(x)^2: cosh overflows float32 near |x| = 89.
  Enclosure derivative(Enclosure x) const override { return 1 - square(tanh(x)); }

  Pieces pieces() const override {
    return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};
} // namespace

void addTanh(ActivationTable &table) { table.add<Tanh>("tanh"); }
} // namespace approx
