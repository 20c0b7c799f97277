#include "BuiltIn.h"

namespace approx {
namespace {
/// x where it is positive, else alpha * x. ONNX allows any alpha: negative, or above 1.
struct LeakyRelu final : Activation {
  explicit LeakyRelu(double alpha) : alpha(alpha) {}

  Pieces pieces() const override {
    return {{.upTo = 0, .slope = alpha}, {.upTo = kInfinity, .slope = 1}};
  }

  double alpha;
};
} // namespace

void addLeakyRelu(ActivationTable &table) { table.add<LeakyRelu, 1>("leaky_relu"); }
} // namespace approx
