// What a sweep works out from a network's structure before it builds anything.
#pragma once

#include "Network.h"

namespace approx {

/// Where each layer of one kind is in a field with a number for each of their neurons.
struct Places {
  /// The layers that have terms, whose boxes one program can hand to another.
  static Places ofBoxes(const Network &network);
  /// The layers that a search can split: activations, and the other factors and scores.
  static Places ofSlots(const Network &network);

  llvm::DenseMap<mlir::Operation *, int64_t> starts;
  int64_t size = 0;
};

/// Whether a product or a log-sum-exp reads it.
bool isFactor(mlir::Operation *layer);

/// Whether it is cheaper, and as tight, to tighten the value that it selects from.
bool passesBoxOn(mlir::Operation *layer);

/// The values of which every neuron's box matters, and not only the unstable ones': those from
/// which a product or another activation takes its own box, with no back-substitution in between.
llvm::DenseSet<mlir::Value> findWantedWhole(const Network &network);

/// The layers that every path from the input to a later layer goes through.
llvm::DenseSet<mlir::Operation *> findMeetings(const Network &network);

int64_t multiplyAddsOf(llvm::ArrayRef<mlir::Operation *> layers);

/// In a large network, most neurons that intervals leave unstable are not. One row for each shows
/// that, and only the rest get CROWN's two.
struct Screening {
  explicit Screening(const Network &network);

  llvm::DenseSet<mlir::Value> screened;
  /// The activations at which a screen first stops, as in GPUPoly. A checkpoint's
  /// own box must be tight for that, so they are a few layers apart.
  llvm::DenseSet<mlir::Operation *> checkpoints;
};

/// Back-substitutions share their steps only from a layer at which all paths meet. A recurrence has
/// none, so the code for going back from every layer would grow with the square of its length.
bool affordsTighteningHiddenLayers(const Network &network);

/// Tuning takes about 60 back-substitutions for each hidden neuron. Where that would be minutes,
/// only the results' own lines are tuned.
bool affordsTuningHiddenLayers(const Network &network);

/// With few inputs, a zonotope is cheap and shows most neurons to be stable. It also takes the
/// place of back-substitutions that cannot be afforded.
bool gainsFromZonotope(const Network &network);

} // namespace approx
