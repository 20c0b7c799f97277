#include "numeric/Spans.h"

#include "numeric/Directed.h"

#include <algorithm>

namespace approx::runtime {

void normalise(Spans &spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  size_t kept = 0;
  for (const Span span : spans) {
    if (kept > 0 && span.begin <= spans[kept - 1].end)
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    else
      spans[kept++] = span;
  }
  spans.resize(kept);
}

void intersect(const Spans &a, const Spans &b, Spans &both) {
  both.clear();
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    const Span common{std::max(x->begin, y->begin), std::min(x->end, y->end)};
    if (common.begin < common.end)
      both.push_back(common);
    ++(x->end < y->end ? x : y);
  }
}

approx_truth truthOf(const Verdict &verdict, Span whole) {
  if (!verdict.fails.empty())
    return APPROX_FAILS;
  const bool holds = !verdict.holds.empty() && contains(verdict.holds.front(), whole);
  return holds ? APPROX_HOLDS : APPROX_UNKNOWN;
}

void conjoin(Verdict &all, const Spans &holds, const Spans &fails) {
  Spans both;
  intersect(all.holds, holds, both);
  all.holds.swap(both);
  if (fails.empty())
    return;
  all.fails.insert(all.fails.end(), fails.begin(), fails.end());
  normalise(all.fails);
}

double measureDown(const Spans &spans) {
  double total = 0;
  for (const Span span : spans)
    total = addDown(total, addDown(span.end, -span.begin));
  return total;
}

void mapInward(Spans &spans, Span stretch) {
  const double longest = addUp(stretch.end, -stretch.begin);
  const double shortest = addDown(stretch.end, -stretch.begin);
  for (Span &span : spans) {
    span.begin =
        span.begin == 0 ? stretch.begin : addUp(stretch.begin, stepUp(span.begin * longest));
    span.end = span.end == 1 ? stretch.end : addDown(stretch.begin, stepDown(span.end * shortest));
  }
  std::erase_if(spans, [](Span span) { return span.begin > span.end; });
}

Span partOf(Span span, int64_t index, int64_t count) {
  const auto border = [&](int64_t at) {
    const double share = static_cast<double>(at) / static_cast<double>(count);
    return at == count ? span.end : std::min(span.begin + share * length(span), span.end);
  };
  return {border(index), border(index + 1)};
}

} // namespace approx::runtime
