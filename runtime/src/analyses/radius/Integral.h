// A margin cannot fall faster than its local Lipschitz constant. So it stays positive until the
// integral of that constant over the radius has used up its value at the centre.
#pragma once

#include "analyses/radius/SlopeSearch.h"

namespace approx::runtime {

class Integral final : public SlopeSearch {
public:
  struct Limits {
    double ceiling;   ///< Nothing is to be gained from here on.
    double tolerance; ///< It ends when more radii could not gain this share.
    int64_t mostRadii;
  };

  /// `margins` has the label, its rivals, and lower bounds at the centre.
  Integral(const approx_region &region, const Query &margins, Limits limits);

  double proved() const override;

private:
  /// For `reach`: no stretch, and all of them.
  static constexpr size_t kNone = 0;
  static constexpr size_t kAll = SIZE_MAX;

  std::optional<double> nextRadius() override;
  void absorb() override;

  /// Stretch i runs from radii[i - 1] to radii[i], and is charged the constant at its far end.
  /// That proves the result. A `hopeful` stretch is charged that at its near end, which shows what
  /// cutting it up could gain.
  double reach(size_t rival, size_t hopeful) const;
  double cutFor(size_t rival) const;

  const std::vector<int64_t> rivals;
  const std::vector<double> margins;
  const Limits limits;
  std::vector<double> radii;                   ///< Rising, from 0.
  std::vector<std::vector<double>> constants;  ///< [rival][radius]
  std::vector<std::vector<double>> allowances; ///< The same, for the jumps on each stretch.
};

} // namespace approx::runtime
