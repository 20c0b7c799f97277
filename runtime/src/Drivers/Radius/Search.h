// The radius that has been proved for one query, and what to ask next.
#pragma once

#include "Drivers/Radius/Bracket.h"
#include "Drivers/Radius/Nearest.h"

namespace approx::runtime {

/// Its question points into it, so it stays in place.
class Search {
public:
  /// `region` holds the centres, the norm and the clip.
  Search(const approx_region &region, int64_t query, int64_t label, std::vector<Rival> rivals,
         approx_precision precision);
  Search(const Search &) = delete;
  Search &operator=(const Search &) = delete;

  /// Starts a search with another method, from the radius that is proved so far.
  void reopen(double failed, double ceiling, double tolerance);

  /// Null when the search is over. The centre comes first, which also decides the precision.
  Question *nextQuestion();

  /// Call it when that question has been answered.
  void learn();

  /// Negative unless the label is proved to win at the centre.
  double proved() const { return std::ranges::min(provedFor); }

  approx_ending ending = APPROX_ENDING_DONE;
  approx_effort provedBy{};
  int64_t runs = 0;

private:
  approx_region region;
  double radius = 0;
  std::vector<Rival> rivals;
  std::vector<double> provedFor; ///< Each rival. It is left out of questions up to that radius.
  bool mayUseF64;
  bool isCenterSettled = false;
  std::optional<Bracket> bracket;
  Question question;
};

} // namespace approx::runtime
