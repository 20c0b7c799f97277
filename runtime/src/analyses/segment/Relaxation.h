// ApproxLine's heuristic: which pieces of a chain become boxes, and what to try if memory runs out.
#pragma once

#include "numeric/Spans.h"

#include <span>

namespace approx::runtime {

/// The options of "segment-general" for one stretch.
struct Grain {
  static constexpr int32_t kNever = APPROX_MOST_STAGES + 2;

  bool isMeasured() const { return measureFrom < boxFrom; }

  int32_t boxFrom = kNever;
  int32_t measureFrom = kNever;
  /// If not 0, an error above this share of its neuron's size becomes a symbol.
  double notable = 0;
};

/// One of the chains or boxes whose union holds the network's values.
struct Element {
  Span span;
  Grain grain;
};

/// Applies the heuristic at the first stage among these events at which it makes a box. Returns
/// the elements that then cover the stretch, or none if there is no such stage.
std::vector<Element> relax(std::span<const approx_event> events, Span stretch,
                           const approx_relaxation &relaxation);

/// Takes one step of the schedule. False if that could change nothing.
bool coarsen(approx_relaxation &relaxation);

} // namespace approx::runtime
