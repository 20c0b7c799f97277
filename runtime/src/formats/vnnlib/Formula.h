// Keeps a formula in disjunctive normal form as it is built.
#pragma once

#include "formats/vnnlib/Property.h"

namespace approx::runtime::vnnlib {

/// Each operation returns false, having done little work, if it would pass kMostCases or
/// kMostCopies.
class Connectives {
public:
  explicit Connectives(Allowance &allowance) : allowance(allowance) {}

  [[nodiscard]] bool conjoin(Formula &all, Formula part);

  /// `any` has nothing in common, as the formula that holds nowhere and each result of this do.
  [[nodiscard]] bool disjoin(Formula &any, Formula part);

private:
  bool mayMake(int64_t cases, int64_t copies);

  Allowance &allowance;
  int64_t copied = 0;
};

} // namespace approx::runtime::vnnlib
