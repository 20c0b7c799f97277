// Seeks a witness in a cell by projected gradient ascent from random points.
#pragma once

#include "Drivers/Verify/Tester.h"

#include <random>

namespace approx::runtime::verify {

class Attacker {
public:
  Attacker(Search &search, Tester &tester, int lane);

  /// Each round of the cell takes more steps than the one before.
  void attack(const Cell &cell);

private:
  struct Walker {
    std::vector<double> point;
    Margin margin;
    std::vector<double> momentum;
    std::vector<double> bestPoint;
    Margin best;
  };

  /// The best of many random points, with the cases taking turns.
  void start(const Cell &cell, size_t count, size_t samplesEach);
  bool takeGradients();
  void move(Walker &walker, Values results, const Box &box, double stride) const;

  const Problem &problem;
  Tester &tester;
  Batch gradients;
  std::mt19937_64 random;
  std::vector<Walker> walkers;
};

} // namespace approx::runtime::verify
