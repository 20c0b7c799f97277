// Tries points: how near each is to a witness, and whether an enclosure confirms that it is one.
#pragma once

#include "analyses/bounds/Bounder.h"
#include "search/Search.h"

namespace approx::runtime::verify {

/// How well a case holds at a point. It has no error bound.
struct Margin {
  /// The least of its scaled constraints, leaving out those on inputs alone that hold.
  double value = -HUGE_VAL;
  double size = 0; ///< Of the largest output that the case reads.
  int32_t id = -1;
  int32_t weakest = -1; ///< The constraint that gives the value, if any does.
};

using Values = std::span<const double>;

/// Scaled, and NaN becomes minus infinity.
double valueOf(const Problem &problem, int32_t constraint, Values input, Values output);

Margin marginOf(const Problem &problem, int32_t id, Values input, Values output);

/// The best among these cases.
Margin marginOf(const Problem &problem, std::span<const OpenCase> cases, Values input,
                Values output);

class Tester {
public:
  Tester(Search &search, int worker);

  /// Runs "eval" or "gradient". False if the call has been stopped.
  bool evaluate(Batch &batch);

  /// The margin's value, in units of what another engine might lose.
  double comfortOf(const Margin &margin) const;

  /// Offers the nearest point of the model's input type to the search, if it is a witness.
  void confirm(int32_t region, const Margin &margin, Values point, const char *method);

  Batch points; ///< Of "eval".

private:
  Search &search;
  int worker;
  Bounder bounder;
};

} // namespace approx::runtime::verify
