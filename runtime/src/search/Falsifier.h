// Seeks a witness: measures how near points are to one, attacks from them, and confirms what it
// finds with an enclosure.
#pragma once

#include "analyses/bounds/Bounder.h"
#include "search/Attack.h"
#include "search/BetaCrown.h"
#include "search/Search.h"

#include <random>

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

/// A disjunction counts as its best alternative. Each adds the constraints that counted to `used`.
Margin marginOf(const Problem &problem, int32_t id, Values input, Values output,
                vnnlib::Conjunction *used = nullptr);
Margin marginOf(const Problem &problem, vnnlib::Disjunction disjunction, Values input,
                Values output, vnnlib::Conjunction *used = nullptr);

/// The best among these cases.
Margin marginOf(const Problem &problem, std::span<const OpenCase> cases, Values input,
                Values output);

class Falsifier {
public:
  Falsifier(Search &search, Worker &worker);

  /// Climbs from the best of many random points. Each round of a subproblem takes more steps.
  /// With a `start`, the walkers are spread between it and those points.
  void attack(const Subproblem &subproblem, Values start = {});

  /// Offers the nearest point of the model's input type to the search, if it is a witness.
  void confirm(int32_t region, const Margin &margin, Values point, const char *method);

  /// For a point where a case may hold with no margin, as an equality does. Tries short binary
  /// fractions near it, and otherwise seeks to show that there is a real witness. Ties come in
  /// crowds, so ever fewer of them are tried.
  void settleTie(const Subproblem &subproblem, Values start);

  /// If the box is one point and its outputs are known exactly, and every case is false there,
  /// drops the cases and returns true.
  bool refutesPoint(Subproblem &subproblem);

  Points points;

private:
  struct Walker;

  /// The cases take turns.
  std::vector<Walker> startsIn(const Subproblem &subproblem, int64_t count, int64_t samplesEach);
  void scatter(Attack &descent, std::vector<Walker> &walkers, const Arena &arena);
  void steer(Walker &walker, const Arena &arena, double stride) const;

  /// The outputs at a point. Empty if the search was stopped. `isExact` says that they are the real
  /// ones.
  std::vector<double> evaluate(Values input, bool *isExact = nullptr);
  Box enclose(const Box &inputs);

  /// Moves one input to where the weakest constraint is zero, by Newton's method.
  void solveAlong(const Subproblem &subproblem, const Box &region, size_t input,
                  std::vector<double> &point);

  /// Whether the constraints are proved to hold together at some real point between two points.
  bool holdsBetween(const vnnlib::Conjunction &constraints, const Ends &ends,
                    const std::array<std::vector<double>, 2> &sides);

  /// The margin's value, in units of what another engine might lose.
  double comfortOf(const Margin &margin) const;

  Search &search;
  const Problem &problem;
  Worker &worker;
  Bounder bounder;
  std::optional<Attack> gradients;
  std::optional<BetaCrown> sharpBounder; ///< For a point on a jump.
  std::mt19937_64 random;
  uint64_t ties = 0;
};

} // namespace approx::runtime::verify
