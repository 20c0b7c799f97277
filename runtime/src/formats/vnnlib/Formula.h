// Keeps a formula as a list of cases while it is built.
#pragma once

#include "formats/vnnlib/Property.h"

namespace approx::runtime::vnnlib {

class Connectives {
public:
  Connectives(Property &property, Allowance &allowance)
      : property(property), allowance(allowance) {}

  /// Multiplies out two disjunctions at most, such as one of input boxes and one of outputs. Others
  /// are left for the search to branch on.
  void conjoin(Formula &all, Formula part);

  /// `any` has nothing in common, as the formula that holds nowhere and each result of this do.
  /// False, after little work, if it would pass kMostCases or kMostCopies.
  [[nodiscard]] bool disjoin(Formula &any, Formula part);

private:
  bool mayMake(int64_t cases, int64_t copies);

  Property &property;
  Allowance &allowance;
  int64_t copied = 0;
};

} // namespace approx::runtime::vnnlib
