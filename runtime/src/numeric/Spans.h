// Sets of t, as closed intervals of [0, 1].
#pragma once

#include "approx/approx.h"

#include <vector>

namespace approx::runtime {

using Span = approx_span;

/// In normal form the spans are in order and do not touch.
using Spans = std::vector<Span>;

constexpr Span kWhole{0, 1};

inline double length(Span span) { return span.end - span.begin; }
inline bool contains(Span outer, Span inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

/// Where an event is proved to hold, and where to fail: two sets in normal form.
struct Verdict {
  Spans holds;
  Spans fails;
};

approx_truth truthOf(const Verdict &verdict, Span whole);

/// Makes `all` the verdict of its own event and another happening together.
void conjoin(Verdict &all, const Spans &holds, const Spans &fails);

/// Puts the same set in normal form.
void normalise(Spans &spans);

/// Of sets in normal form. Single points are left out.
void intersect(const Spans &a, const Spans &b, Spans &both);

/// Not above the total length of a set in normal form, and equal to it if that takes no rounding.
double measureDown(const Spans &spans);

/// Turns shares of `stretch` into values of t. The set only shrinks, and 0 and 1 map exactly.
void mapInward(Spans &spans, Span stretch);

/// The `index`th of `count` nearly equal parts, which together cover the span exactly.
Span partOf(Span span, int64_t index, int64_t count);

} // namespace approx::runtime
