// The radius within which a gradient is nowhere zero, because one of its entries keeps its sign.
#pragma once

#include "analyses/radius/SlopeSearch.h"
#include "search/Bracket.h"

namespace approx::runtime {

class Stationary final : public SlopeSearch {
public:
  /// The gradient is that of `form` times the outputs.
  Stationary(const approx_region &region, int64_t index, std::vector<double> form, Bracket bracket);

  double proved() const override { return provedRadius; }

private:
  std::optional<double> nextRadius() override;
  void absorb() override;

  std::vector<double> form;
  approx_array objective;
  Bracket bracket;
  Intervals atCenter; ///< Empty until it has been asked about.
  double provedRadius = -1;
};

} // namespace approx::runtime
