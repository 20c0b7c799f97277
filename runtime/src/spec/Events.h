// The events whose probabilities a request asks for, along segments or over other distributions.
#pragma once

#include "spec/Spec.h"

#include <optional>

namespace approx::runtime {

/// Throws if the model has one output, which would win whatever it is.
void checkLabelHasRival(const approx_module &module);

/// Each event is made of *atoms*, which compare a sum of outputs with a number. A threshold's atom
/// j is that output j exceeds it, a label's that the label exceeds output j, and a spec's are its
/// constraints.
struct Events {
  /// Throws unless the request's fields about events are sensible, and suit the module.
  template <typename Request>
  Events(const Request &request, const approx_module &module)
      : module(module), kind(request.event), threshold(request.threshold), labels(request.labels),
        attributes(request.attributes) {
    read(request.spec, request.spec_size);
  }

  /// Throws unless its arrays serve this many.
  void checkQueries(int64_t queries) const;

  bool usesLabel() const { return kind == APPROX_EVENT_LABEL || kind == APPROX_EVENT_PREDICTED; }
  bool usesThresholds() const { return !usesLabel() && !spec; }
  int64_t events() const { return usesThresholds() ? module.output_size : 1; }
  int64_t atoms() const { return spec ? spec->constraints() : module.output_size; }

  /// The label that the request gives, or -1.
  int64_t givenLabel(int64_t query) const;

  /// Whether an event with a threshold is that its output exceeds it.
  bool wantsAbove(int64_t query, int64_t output) const;

  /// From those of the atoms. A label's own atom must count as true.
  Chance chanceOf(int64_t query, int64_t event, std::span<const Chance> ofAtoms) const;

  /// With no bound on its rounding.
  bool happens(int64_t query, int64_t label, int64_t event, std::span<const double> outputs) const;

  const approx_module &module;
  const int32_t kind; ///< An approx_segment_event.
  const approx_array threshold, labels, attributes;
  std::optional<Spec> spec;

private:
  void read(const char *text, int64_t size);
};

} // namespace approx::runtime
