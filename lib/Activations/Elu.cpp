#include "BuiltIn.h"

namespace approx {
namespace {
/// gamma * x where x is positive, else gamma * alpha * (exp(x) - 1). Either may have any sign.
struct Elu final : Activation {
  explicit Elu(double alpha, double gamma = 1) : alpha(alpha), gamma(gamma) {}

  Enclosure value(Enclosure x) const override { return gamma * (alpha * expm1(x)); }

  Enclosure derivative(Enclosure x) const override { return gamma * (alpha * exp(x)); }

  Pieces pieces() const override {
    const Piece positive{.upTo = kInfinity, .slope = gamma};
    if (alpha == 0 || gamma == 0)
      return {{.upTo = 0, .slope = 0}, positive};
    if ((alpha > 0) == (gamma > 0))
      return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex}, positive};
    return {{.upTo = 0, .trend = Trend::Falling, .bend = Bend::Concave}, positive};
  }

  double alpha;
  double gamma;
};
} // namespace

void addElu(ActivationTable &table) {
  table.add<Elu, 1>("elu");
  table.add<Elu, 2>("selu");
}
} // namespace approx
