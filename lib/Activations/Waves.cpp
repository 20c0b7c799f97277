#include "BuiltIn.h"

namespace approx {
namespace {
/// The sine.
struct Sin final : Activation {
  Enclosure value(Enclosure x) const override { return sin(x); }

  Enclosure derivative(Enclosure x) const override { return cos(x); }

  Pieces pieces() const override {
    return {{.upTo = kInfinity, .trend = Trend::Varies, .bend = Bend::Varies}};
  }
};

/// The cosine.
struct Cos final : Activation {
  Enclosure value(Enclosure x) const override { return cos(x); }

  Enclosure derivative(Enclosure x) const override { return -sin(x); }

  Pieces pieces() const override {
    return {{.upTo = kInfinity, .trend = Trend::Varies, .bend = Bend::Varies}};
  }
};
} // namespace

void addWaves(ActivationTable &table) {
  table.add<Sin>("sin");
  table.add<Cos>("cos");
}
} // namespace approx
