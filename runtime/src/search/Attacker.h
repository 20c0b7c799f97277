// Seeks a witness in a subproblem by projected gradient ascent from random points.
#pragma once

#include "search/Tester.h"

#include <random>

namespace approx::runtime::verify {

class Attacker {
public:
  Attacker(Search &search, Tester &tester, int worker);

  /// Each round of the subproblem takes more steps than the one before.
  void attack(const Subproblem &subproblem);

private:
  struct Walker {
    std::vector<double> point;
    Margin margin;
    std::vector<double> momentum;
    std::vector<double> bestPoint;
    Margin best;
  };

  /// The best of many random points, with the cases taking turns.
  void start(const Subproblem &subproblem, size_t count, size_t samplesEach);
  bool takeGradients();
  void move(Walker &walker, Values results, const Box &box, double stride) const;

  const Problem &problem;
  Tester &tester;
  Batch gradients;
  std::mt19937_64 random;
  std::vector<Walker> walkers;
};

} // namespace approx::runtime::verify
