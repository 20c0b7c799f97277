#include "BuiltIn.h"

#include <numbers>

namespace approx {
namespace {
/// The error function.
struct Erf final : Activation {
  Enclosure value(Enclosure x) const override { return erf(x); }

  Enclosure derivative(Enclosure x) const override {
    return x.about(2 * std::numbers::inv_sqrtpi) * exp(-square(x));
  }

  Pieces pieces() const override {
    return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};
} // namespace

void addErf(ActivationTable &table) { table.add<Erf>("erf"); }
} // namespace approx
