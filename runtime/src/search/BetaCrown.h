// Runs rows through the program "beta-crown", each over its own part of one root.
#pragma once

#include "search/Root.h"

namespace approx::runtime::verify {

/// Whether the network has steps that can be split at their jumps. The program then carries each
/// split on to the boxes of later layers.
bool hasJumps(const approx_verifier &verifier);

class BetaCrown {
public:
  explicit BetaCrown(Worker &worker) : worker(worker) {}

  /// Finds the root's unstable neurons. False if the search was stopped, or there is no room.
  bool prepare(Root &root, bool needsF64);

  /// Bounds that say nothing. With `hasJumps`, the program finds intervals of its own.
  LayerBounds noLayers();

  /// Holds the outputs over a box whose ends are exact, which no other program assumes. So whole
  /// weights can leave a neuron exactly on a jump. It needs `hasJumps`.
  std::optional<Box> enclose(const Box &inputs);

  /// How many rows cost no more than one. A batch should have no more.
  int64_t lanes(bool needsF64);

  /// Starts a batch. False if there is no room for it.
  bool begin(Root &root, int64_t rows, bool needsF64, bool keepsSlopes);

  /// Row `row` bounds the form where the node's splits hold, starting from its duals. With no form
  /// it is zero. The result lets the caller change more.
  Record write(int64_t row, const Node &node, std::span<const double> form);

  /// Improves every row's duals that often. False if the search was stopped.
  bool run(int steps);

  /// Narrows the ranges of the node's unstable neurons to what its splits allow. It ends the batch.
  bool refine(Node &node, bool needsF64, int steps);

  /// Infinite if there is none.
  double bound(int64_t row);
  /// Tighter than the root's only where a last activation is split, or with `hasJumps`.
  Box outputs(int64_t row);
  Record operator[](int64_t row) { return (*batch)[row]; }
  std::shared_ptr<const std::vector<float>> duals(int64_t row);

private:
  BatchOf<Record> &batchFor(bool needsF64);
  bool begin(Root &root, Buffer &slots, int64_t neurons, int64_t rows, bool needsF64,
             bool keepsSlopes, std::shared_ptr<HiddenBounds> hidden);

  Worker &worker;
  std::array<std::optional<BatchOf<Record>>, 2> batches; ///< In each precision.
  BatchOf<Record> *batch = nullptr;
  std::shared_ptr<HiddenBounds> known;
  std::array<int64_t, 2> reserved{}; ///< Bytes for the records of each batch.
};

} // namespace approx::runtime::verify
