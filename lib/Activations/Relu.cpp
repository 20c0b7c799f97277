#include "BuiltIn.h"

namespace approx {
namespace {
/// max(x, 0)
struct Relu final : Activation {
  Pieces pieces() const override {
    return {{.upTo = 0, .slope = 0}, {.upTo = kInfinity, .slope = 1}};
  }
};
} // namespace

void addRelu(ActivationTable &table) { table.add<Relu>("relu"); }
} // namespace approx
