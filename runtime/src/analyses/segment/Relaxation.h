// ApproxLine's heuristic: which pieces of a chain become boxes, and what to try if memory runs out.
#pragma once

#include "exec/Programs.h"
#include "numeric/Spans.h"

#include <span>

namespace approx::runtime {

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
