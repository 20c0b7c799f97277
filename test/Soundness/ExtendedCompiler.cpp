// approx-opt with two activations that lib/ has never heard of. functions.py has their references.
#include "approx/Activations/Activation.h"
#include "approx/Compiler/Compiler.h"

namespace approx {
namespace {

/// x / (1 + |x|)
struct Softsign final : Activation {
  Enclosure value(Enclosure x) const override { return x / (1 + abs(x)); }

  Enclosure derivative(Enclosure x) const override { return square(1 / (1 + abs(x))); }

  Pieces pieces() const override {
    return {{.upTo = 0, .trend = Trend::Rising, .bend = Bend::Convex},
            {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
  }
};

/// Rises, falls between -0.5 and 0.25, and rises again. No piece is flat.
struct Zigzag final : Activation {
  Pieces pieces() const override {
    return {{.upTo = -0.5, .slope = 2, .intercept = 1.5},
            {.upTo = 0.25, .slope = -1},
            {.upTo = kInfinity, .slope = 0.5, .intercept = -0.375}};
  }
};

} // namespace
} // namespace approx

int main(int argc, char **argv) {
  approx::activations().add<approx::Softsign>("test_softsign");
  approx::activations().add<approx::Zigzag>("test_zigzag");
  return approx::runCommandLine(argc, argv);
}
