#include "BuiltIn.h"

namespace approx {
namespace {
/// |x|
struct Abs final : Activation {
  Pieces pieces() const override {
    return {{.upTo = 0, .slope = -1}, {.upTo = kInfinity, .slope = 1}};
  }
};
} // namespace

void addAbs(ActivationTable &table) { table.add<Abs>("abs"); }
} // namespace approx
