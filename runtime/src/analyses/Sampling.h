// The statistical baseline: evaluates the network at random points. It proves nothing.
#pragma once

#include "spec/Events.h"

#include <functional>
#include <random>

namespace approx::runtime {

using Random = std::mt19937_64;

struct Experiment {
  /// Writes a random input or, with no generator, the one at which a label is predicted.
  using Draw = std::function<void(Random *, std::span<double> input)>;

  const Events &events;
  int64_t queries;
  double width;
  double confidence; ///< 0 for the default.
  uint64_t seed;
  std::function<Draw(int64_t query)> drawFor; ///< Each result is used by one thread.
};

struct Frequencies {
  std::vector<double> lower; ///< For each event.
  std::vector<double> upper;
  approx_ending ending;
  int64_t label;
  int64_t samples;
  double confidence;
};

void sample(approx_verifier &verifier, const Experiment &experiment, const approx_options &options,
            const std::function<void(int64_t query, const char *device, Frequencies &)> &deliver);

} // namespace approx::runtime
