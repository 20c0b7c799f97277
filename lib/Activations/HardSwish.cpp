#include "BuiltIn.h"

namespace approx {
namespace {
/// x * clip(x / 6 + 1 / 2, 0, 1)
struct HardSwish final : Activation {
  Enclosure value(Enclosure x) const override { return x * (x + 3) / 6; }

  Enclosure derivative(Enclosure x) const override { return (x + 1.5) / 3; }

  Pieces pieces() const override {
    return {{.upTo = -3, .slope = 0},
            {.upTo = -1.5, .trend = Trend::Falling, .bend = Bend::Convex},
            {.upTo = 3, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .slope = 1}};
  }
};
} // namespace

void addHardSwish(ActivationTable &table) { table.add<HardSwish>("hardswish"); }
} // namespace approx
