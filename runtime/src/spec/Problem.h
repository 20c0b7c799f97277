// A property, arranged for a search: its cases are grouped by the box of inputs that they name.
#pragma once

#include "numeric/Intervals.h"
#include "spec/Equalities.h"

#include <optional>

namespace approx::runtime::verify {

struct Box {
  std::vector<double> lower;
  std::vector<double> upper;

  size_t size() const { return lower.size(); }
  double width(size_t i) const { return upper[i] - lower[i]; }
  Interval at(size_t i) const { return {lower[i], upper[i]}; }

  /// Where an end is infinite, it is 0 or some way past the other end.
  double middle(size_t i) const {
    const double mean = lower[i] / 2 + upper[i] / 2;
    if (std::isfinite(mean))
      return mean;
    constexpr double kGrowth = 16;
    return lower[i] >= 0 ? kGrowth * lower[i] + 1 : upper[i] <= 0 ? kGrowth * upper[i] - 1 : 0;
  }
  double magnitude(size_t i) const { return std::max(std::abs(lower[i]), std::abs(upper[i])); }

  /// Whether it is wider there than the rounding of a decimal makes it.
  bool varies(size_t i) const { return width(i) >= 0x1p-49 * magnitude(i) + 0x1p-1000; }
  int64_t varying() const;
  std::vector<double> middle() const;
  bool isBounded() const;
  void widenTo(const Box &other);
};

/// Encloses `sum + weight * x`. Ends may be infinite.
Interval plusTerm(Interval sum, Number weight, Interval x);

/// A linear sum. It points into a property, or into the storage that it was made with.
struct LinearSum {
  Number constant;
  std::span<const vnnlib::Term> inputs;
  std::span<const vnnlib::Term> outputs;
};

/// The least that an input may be or, for its upper end, that its negative may be.
struct End {
  double outer = -HUGE_VAL;   ///< No allowed value is below it.
  double inner = -HUGE_VAL;   ///< It and all above it are allowed.
  double written = -HUGE_VAL; ///< The nearest to what the file says.
  bool isOpen = false;        ///< `outer` itself is not allowed.

  void tighten(const End &other);
};

/// Input i has its lower end at 2 i, and its upper end next.
using Ends = std::vector<End>;

/// Rounded outward. It is absent if the ends leave no room.
std::optional<Box> boxAround(const Ends &ends);

struct Bound {
  int32_t place; ///< In Ends.
  End end;
};

/// Some cases that put the same bounds on the inputs.
struct InputRegion {
  std::vector<Bound> bounds; ///< Beside those that all cases share.
  std::vector<int32_t> cases;
};

class Problem {
public:
  Problem(vnnlib::Property property, int64_t inputs, Allowance &allowance);

  Ends endsOf(int32_t region) const;

  /// Visits each part of a case, as a Conjunction names them. It leaves out the bounds on single
  /// inputs, and what `equalities` has solved.
  template <typename Visit>
  void forEachPart(int32_t id, const Visit &visit) const {
    for (const vnnlib::Conjunction *parts : {&shared, &cases[id]})
      for (const int32_t part : *parts)
        visit(part);
  }

  /// The same, without the disjunctions.
  template <typename Visit>
  void forEachConstraint(int32_t id, const Visit &visit) const {
    forEachPart(id, [&](int32_t part) {
      if (part >= 0)
        visit(part);
    });
  }

  /// What the constraint says, if it is a bound on a single input.
  std::optional<Bound> boundIn(int32_t constraint) const;

  /// Whether a box that keeps to that bound does so exactly enough to need no row for it.
  bool boxSuffices(const Bound &bound) const { return !equalities.definesBySum(bound.place / 2); }

  /// Whether an input varies in the box, and no equality defines it.
  bool isFree(const Box &box, size_t input) const {
    return box.varies(input) && !equalities.defines(input);
  }
  int64_t freeInputs(const Box &box) const;

  /// Of the free inputs. The others follow from them.
  std::vector<double> middleOf(const Box &box) const;

  /// What brings a constraint's weights to a total size of about 1, so that all can be compared.
  double scaleOf(int32_t constraint) const { return scales[constraint]; }

  /// Encloses the constraint's sum anywhere in the boxes. It is exact if it can be.
  Interval rangeOf(int32_t constraint, const Box &inputs, const Box &outputs) const;

  /// Whether those ranges prove that the constraint holds nowhere in them.
  bool isFalseOn(int32_t constraint, const Box &inputs, const Box &outputs) const {
    const double most = rangeOf(constraint, inputs, outputs).upper;
    return most < 0 || (most == 0 && property.constraints[constraint].isStrict);
  }

  /// Or everywhere in them.
  bool isTrueOn(int32_t constraint, const Box &inputs, const Box &outputs) const {
    const double least = rangeOf(constraint, inputs, outputs).lower;
    return property.constraints[constraint].isStrict ? least > 0 : least >= 0;
  }

  /// The constraint's sum, to within the errors of the result's numbers, anywhere in the boxes.
  /// Each product becomes its tangent plane at their middle. Without products the boxes are not
  /// read.
  LinearSum linearOn(int32_t index, const Box &inputs, const Box &outputs,
                     std::vector<vnnlib::Term> &storage) const {
    const vnnlib::Constraint &constraint = property.constraints[index];
    if (constraint.products > 0)
      return relaxProducts(index, inputs, outputs, storage);
    return {constraint.constant, property.inputTerms(constraint), property.outputTerms(constraint)};
  }

  const vnnlib::Property property;
  std::vector<InputRegion> regions;
  /// That bounding one input region takes: its constraints, and a combination of each case.
  int64_t mostRows = 1;
  Equalities equalities;      ///< Those between inputs that all cases share.
  vnnlib::Conjunction solved; ///< The two constraints of each of those.
  bool hasOutputFactors = false;

private:
  LinearSum relaxProducts(int32_t index, const Box &inputs, const Box &outputs,
                          std::vector<vnnlib::Term> &storage) const;
  void solveEqualities(Allowance &allowance);
  void boundOpenEnds(InputRegion &region, int32_t id) const;
  bool hasOpenEnd(const InputRegion &region) const;
  void countRows();

  Ends common;
  std::vector<int32_t> openEnds; ///< The places in `common` that are infinite.
  vnnlib::Conjunction shared;
  std::vector<vnnlib::Conjunction> cases;
  std::vector<double> scales;
};

} // namespace approx::runtime::verify
