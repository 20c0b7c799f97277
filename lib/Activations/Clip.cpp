#include "BuiltIn.h"

namespace approx {
namespace {
/// min(max(x, low), high). A limit may be infinite. As in ONNX, crossed limits give `high`.
struct Clip final : Activation {
  Clip(double low, double high) : low(low), high(high) {}

  Pieces pieces() const override {
    if (low >= high)
      return {{.upTo = kInfinity, .slope = 0, .intercept = high}};
    Pieces pieces;
    if (low != -kInfinity)
      pieces.push_back({.upTo = low, .slope = 0, .intercept = low});
    pieces.push_back({.upTo = high, .slope = 1});
    if (high != kInfinity)
      pieces.push_back({.upTo = kInfinity, .slope = 0, .intercept = high});
    return pieces;
  }

  double low;
  double high;
};
} // namespace

void addClip(ActivationTable &table) { table.add<Clip, 2>("clip"); }
} // namespace approx
