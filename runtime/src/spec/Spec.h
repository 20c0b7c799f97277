// The constraints that a VNN-LIB file puts on the outputs, as weighted sums and levels.
#pragma once

#include "formats/vnnlib/Property.h"
#include "numeric/Chance.h"
#include "numeric/Spans.h"

#include <functional>

namespace approx::runtime {

/// Sentences that say what a spec's event is, and how many queries leave its box.
std::string explainSpec(int64_t leftBox, int64_t queries, char separator,
                        std::string_view kind = "Segments");

struct SegmentRecord;

class Spec {
public:
  Spec(std::string_view text, const approx_module &module);

  /// A run has room for only so many sums, so each stretch takes this many.
  int64_t passes() const { return (std::ssize(used) + sums - 1) / sums; }
  int64_t constraints() const { return std::ssize(used); }

  const vnnlib::Constraint &constraint(int64_t index) const { return used[index]; }
  std::span<const vnnlib::Term> termsOf(int64_t index) const {
    return property.outputTerms(used[index]);
  }

  /// Fills in the levels, weights and errors, which were zero.
  void write(int64_t pass, const SegmentRecord &record) const;

  /// From where each pass's sums are above their levels (`holds`) and not above (`fails`).
  void combine(std::span<const Verdict> above, Verdict &whole) const;

  /// From those of its constraints.
  Chance chanceOf(std::span<const Chance> each) const;

  /// With no bound on its rounding.
  bool holdsAt(std::span<const double> outputs) const;

  bool constrainsInputs() const { return !onInputs.empty(); }

  /// Whether a row meets the constraints on inputs, or lies within a decimal's rounding of that.
  bool allowsInput(const approx_array &points, int64_t row) const;

  /// The same for a set of inputs. `worst(i, weight)` is input i where its term is least.
  bool allowsInputs(const std::function<Number(int64_t, double)> &worst) const;

  /// Each input's ends. Throws unless the constraints on inputs make a bounded box.
  std::vector<std::pair<Number, Number>> boxOfInputs(int64_t inputs) const;

private:
  void keepOutputConstraints(vnnlib::Conjunction &conjunction, bool isCommon);

  using Cases = std::span<const vnnlib::Conjunction>;
  Cases alternativesOf(int32_t part) const {
    return property.alternativesOf(property.disjunctions[~part]);
  }
  void countMentions(const vnnlib::Conjunction &conjunction, int64_t &mentions) const;
  Verdict allOf(const vnnlib::Conjunction &conjunction, std::span<const Verdict> above,
                Verdict all) const;
  Verdict anyOf(Cases cases, std::span<const Verdict> above) const;
  /// `of(index)` gives a constraint's.
  Chance chanceOfAll(const vnnlib::Conjunction &conjunction, const auto &of) const;
  Chance chanceOfAny(Cases cases, const auto &of) const;
  Chance chanceOfWhole(const auto &of) const;

  int64_t outputs;
  int64_t sums;
  vnnlib::Property property; ///< Its conjunctions hold indices into `used`.
  std::vector<vnnlib::Constraint> used;
  std::vector<int32_t> placeInUsed;
  std::vector<vnnlib::Constraint> onInputs;
};

} // namespace approx::runtime
