// The radius that has been proved for one query, and what to ask next.
#pragma once

#include "search/Bracket.h"
#include "search/Nearest.h"

namespace approx::runtime {

/// Its query points into it, so it stays in place.
class BoundSearch {
public:
  /// `region` holds the centres, the norm and the clip.
  BoundSearch(const approx_region &region, int64_t index, int64_t label, std::vector<Rival> rivals,
              approx_precision precision);
  BoundSearch(const BoundSearch &) = delete;
  BoundSearch &operator=(const BoundSearch &) = delete;

  /// Starts a search with another method, from the radius that is proved so far.
  void reopen(double failed, double ceiling, double tolerance);

  /// Null when the search is over. The centre comes first, which also decides the precision.
  Query *nextQuery();

  /// Call it when that query has been answered.
  void learn();

  /// Negative unless the label is proved to win at the centre.
  double proved() const { return std::ranges::min(provedFor); }

  approx_ending status = APPROX_ENDING_DONE;
  approx_effort provedBy{};
  int64_t runs = 0;

private:
  approx_region region;
  double radius = 0;
  std::vector<Rival> rivals;
  std::vector<double> provedFor; ///< Each rival. It is left out of queries up to that radius.
  bool mayUseF64;
  bool isCenterSettled = false;
  std::optional<Bracket> bracket;
  Query query;
};

} // namespace approx::runtime
