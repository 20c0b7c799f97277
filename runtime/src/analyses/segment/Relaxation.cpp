#include "analyses/segment/Relaxation.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace approx::runtime {
namespace {

/// The straight piece of a chain that begins at a node.
struct Piece {
  double begin; ///< As a share of the stretch.
  double speed;
  double length = 0;
};

std::map<int32_t, std::vector<Piece>> chainsOf(std::span<const approx_event> events) {
  std::map<int32_t, std::vector<Piece>> chains;
  for (const approx_event &event : events)
    if (const std::optional<ChainNode> node = nodeOf(event))
      chains[node->stage].push_back({event.at, node->speed});
  for (auto &[stage, pieces] : chains) {
    std::ranges::stable_sort(pieces, {}, &Piece::begin);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const double end = i + 1 < pieces.size() ? pieces[i + 1].begin : 1;
      pieces[i].length = (end - pieces[i].begin) * pieces[i].speed;
    }
  }
  return chains;
}

/// The least length that this share of the pieces do not exceed.
double percentileOf(std::vector<Piece> pieces, double share) {
  const auto count = static_cast<double>(pieces.size());
  const auto chosen = pieces.begin() + static_cast<int64_t>(std::ceil(share * count)) - 1;
  std::ranges::nth_element(pieces, chosen, {}, &Piece::length);
  return chosen->length;
}

/// Each run of short pieces becomes one box, and the piece after it is left alone.
Spans boxesOf(const std::vector<Piece> &pieces, const approx_relaxation &relaxation) {
  const int64_t count = std::ssize(pieces);
  const int64_t nodes = count + 1;
  if (nodes <= relaxation.nodes || relaxation.percentile == 0)
    return {};
  const double longest = percentileOf(pieces, relaxation.percentile);
  const int64_t mostPieces = std::max<int64_t>(nodes / relaxation.clusters, 1);
  Spans boxes;
  for (int64_t at = 0; at < count; ++at) {
    const int64_t first = at;
    while (at < count && at - first < mostPieces && pieces[at].length <= longest)
      ++at;
    if (const Span box{pieces[first].begin, at < count ? pieces[at].begin : 1}; length(box) > 0)
      boxes.push_back(box);
  }
  return boxes;
}

} // namespace

std::vector<Element> relax(std::span<const approx_event> events, Span stretch,
                           const approx_relaxation &relaxation) {
  for (const auto &[stage, pieces] : chainsOf(events)) {
    const Spans boxes = boxesOf(pieces, relaxation);
    if (boxes.empty())
      continue;
    std::vector<Element> elements;
    double reached = stretch.begin;
    const auto extendTo = [&](double share, Grain grain) {
      const double end = std::min(stretch.begin + share * length(stretch), stretch.end);
      const Span span{reached, share == 1 ? stretch.end : end};
      if (length(span) > 0) {
        elements.push_back({span, grain});
        reached = span.end;
      }
    };
    const Grain chain{.measureFrom = stage + 1};
    for (const Span box : boxes) {
      extendTo(box.begin, chain);
      extendTo(box.end, {.boxFrom = stage});
    }
    extendTo(1, chain);
    return elements;
  }
  return {};
}

bool coarsen(approx_relaxation &relaxation) {
  const approx_relaxation before = relaxation;
  relaxation.percentile = std::min((before.schedule == 0 ? 1.5 : 3) * before.percentile, 1.0);
  relaxation.clusters = std::max<int64_t>(before.clusters - (before.clusters - 1) / 20 - 1, 5);
  return before.percentile > 0 &&
         (relaxation.percentile > before.percentile || relaxation.clusters < before.clusters);
}

} // namespace approx::runtime
