#include "BuiltIn.h"

namespace approx {
namespace {
/// The natural logarithm.
struct Log final : Activation {
  Enclosure value(Enclosure x) const override { return log(x); }

  Enclosure derivative(Enclosure x) const override { return 1 / x; }

  Pieces pieces() const override {
    return {{.upTo = 0, .bend = Bend::Undefined},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};
} // namespace

void addLog(ActivationTable &table) { table.add<Log>("log"); }
} // namespace approx
