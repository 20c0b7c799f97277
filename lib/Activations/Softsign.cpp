#include "BuiltIn.h"

namespace approx {
namespace {
/// x / (1 + |x|)
struct Softsign final : Activation {
  Enclosure value(Enclosure x) const override { return x / (1 + abs(x)); }
  Enclosure derivative(Enclosure x) const override { return 1 / square(1 + abs(x)); }
  Pieces pieces() const override {
    return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};
} // namespace

void addSoftsign(ActivationTable &table) { table.add<Softsign>("softsign"); }
} // namespace approx
