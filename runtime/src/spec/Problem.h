// A property, arranged for a search: its cases are grouped by the box of inputs that they name.
#pragma once

#include "formats/vnnlib/Property.h"

#include <optional>

namespace approx::runtime::verify {

struct Box {
  std::vector<double> lower;
  std::vector<double> upper;

  size_t size() const { return lower.size(); }
  double width(size_t i) const { return upper[i] - lower[i]; }
  double middle(size_t i) const { return lower[i] / 2 + upper[i] / 2; }
  double magnitude(size_t i) const { return std::max(std::abs(lower[i]), std::abs(upper[i])); }

  /// Whether it is wider there than the rounding of a decimal makes it.
  bool varies(size_t i) const { return width(i) > 0x1p-49 * magnitude(i) + 0x1p-1000; }
  int64_t varying() const;
  std::vector<double> middle() const;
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
  /// Throws if some case leaves an input unbounded.
  Problem(vnnlib::Property property, int64_t inputs, Allowance &allowance);

  Ends endsOf(int32_t region) const;

  /// Visits the index of each constraint of a case, apart from the bounds on single inputs.
  template <typename Visit>
  void forEachConstraint(int32_t id, const Visit &visit) const {
    for (const vnnlib::Conjunction *part : {&shared, &cases[id]})
      for (const int32_t constraint : *part)
        visit(constraint);
  }

  /// What brings a constraint's weights to a total size of about 1, so that all can be compared.
  double scaleOf(int32_t constraint) const { return scales[constraint]; }

  /// Not below `sign` times the constraint's sum, anywhere in the boxes. It is exact if it can be.
  double ceiling(int32_t constraint, double sign, const Box &inputs, const Box &outputs) const;

  /// Whether those ranges prove that the constraint holds nowhere in them.
  bool isFalseOn(int32_t constraint, const Box &inputs, const Box &outputs) const {
    const double most = ceiling(constraint, 1, inputs, outputs);
    return most < 0 || (most == 0 && property.constraints[constraint].isStrict);
  }

  const vnnlib::Property property;
  std::vector<InputRegion> regions;
  /// That bounding one input region takes: its constraints, and a combination of each case.
  int64_t mostRows = 1;

private:
  std::optional<Bound> boundIn(int32_t constraint) const;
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
