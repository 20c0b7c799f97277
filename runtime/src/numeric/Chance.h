// What is proved of an event's probability, and of combinations of events that may depend on each
// other in any way (Fréchet's bounds).
#pragma once

#include "numeric/Directed.h"

#include <algorithm>

namespace approx::runtime {

/// Lower bounds on the probability that an event holds, and on the probability that it fails.
struct Chance {
  double holds = 0;
  double fails = 0;

  static Chance of(bool truth) { return {truth ? 1.0 : 0.0, truth ? 0.0 : 1.0}; }
  bool isDecided() const { return holds == 1 || fails == 1; }
};

inline Chance operator!(Chance a) { return {a.fails, a.holds}; }

inline Chance operator&(Chance a, Chance b) {
  return {std::max(addDown(addDown(a.holds, -1), b.holds), 0.0), std::max(a.fails, b.fails)};
}

inline Chance operator|(Chance a, Chance b) { return !((!a) & (!b)); }

} // namespace approx::runtime
