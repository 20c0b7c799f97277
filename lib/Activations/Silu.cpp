#include "BuiltIn.h"

namespace approx {
namespace {
/// x * sigmoid(x)
struct Silu final : Activation {
  Enclosure value(Enclosure x) const override { return x * sigmoid(x); }

  // Not 1 - sigmoid(x), whose rounding error a large x would multiply.
  Enclosure derivative(Enclosure x) const override { return sigmoid(x) * (1 + x * sigmoid(-x)); }

  Pieces pieces() const override { return gatedPieces(-1.278464542761074, 2.399357280515468); }
};
} // namespace

void addSilu(ActivationTable &table) { table.add<Silu>("silu"); }
} // namespace approx
