// A VNN-LIB file, as cases of constraints. A case may hold further disjunctions.
#pragma once

#include "formats/Allowance.h"
#include "numeric/Format.h"
#include "numeric/Number.h"
#include "support/Json.h"

#include <span>

namespace approx::runtime::vnnlib {

constexpr int kMostNesting = 200;
constexpr int64_t kMostCases = 1 << 20;
/// How many copies of constraints it may take to multiply the disjunctions out.
constexpr int64_t kMostCopies = 1 << 25;
/// Of any number in a constraint. Products of two such numbers are far from overflow.
constexpr double kLargestNumber = 1e100;
/// How many variables one product may multiply.
constexpr int kMostDegree = 64;
/// Of a constraint's decimal places, when they are too many or it divides.
constexpr int8_t kUnknownPlaces = 23;

struct Term {
  bool isOutput;
  int32_t index; ///< In the flat inputs, or in the flat outputs, or in `Property::products`.
  Number weight;
};

/// Says that the sum of its terms and its constant is at least zero or, if strict, above zero.
struct Constraint {
  Number constant;
  int64_t line;
  int64_t firstTerm;
  int32_t inputs; ///< How many of its terms are on inputs. They come first.
  int32_t outputs;
  bool isStrict;
  bool hasOutputFactor = false; ///< In one of its products.
  /// Each of its real numbers is a whole number over ten to this power.
  int8_t places = kUnknownPlaces;
  int32_t products = 0; ///< Their terms come last.

  bool readsOutputs() const { return outputs > 0 || hasOutputFactor; }
};

/// Of two sums, each of which is stored as a constraint that no formula names.
struct Product {
  int32_t left;
  int32_t right; ///< The same for a square.
};

/// What all holds: indices of constraints and, as `~index`, of disjunctions.
using Conjunction = std::vector<int32_t>;

/// Holds where one of `Property::alternatives`, from `begin` up to `end`, does.
struct Disjunction {
  int32_t begin;
  int32_t end;
};

/// Holds where `common` and at least one of `cases` do. With no cases it holds nowhere.
struct Formula {
  Conjunction common;
  std::vector<Conjunction> cases = std::vector<Conjunction>(1);
  bool isMultipliedOut = false; ///< Its cases come from two disjunctions.
};

/// A name for some of the flat inputs or outputs. Hidden values are compiled as outputs.
struct Variable {
  std::string name;
  Shape shape;
  bool isOutput;
  int64_t first;
  const Format *format = nullptr; ///< Null for a real.
};

struct Property {
  /// In order of index. No variable comes twice, and no weight is exactly zero.
  std::span<const Term> inputTerms(const Constraint &constraint) const {
    return std::span(terms).subspan(constraint.firstTerm, constraint.inputs);
  }
  std::span<const Term> outputTerms(const Constraint &constraint) const {
    return std::span(terms).subspan(constraint.firstTerm + constraint.inputs, constraint.outputs);
  }
  std::span<const Term> productTerms(const Constraint &constraint) const {
    return std::span(terms).subspan(constraint.firstTerm + constraint.inputs + constraint.outputs,
                                    constraint.products);
  }
  std::span<const Conjunction> alternativesOf(Disjunction disjunction) const {
    return std::span(alternatives).subspan(disjunction.begin, disjunction.end - disjunction.begin);
  }

  Formula formula;
  std::vector<Constraint> constraints;
  std::vector<Term> terms;
  std::vector<Product> products;
  std::vector<Disjunction> disjunctions;
  std::vector<Conjunction> alternatives;

  /// What a file of version 2 declares, in its order. One of version 1 leaves these empty.
  std::vector<std::string> networks;
  std::vector<Variable> variables;
};

/// Reads version 1 or 2, about this model. Inputs need not be bounded. A message gives the line and
/// the column, and has `path` only in a command that it suggests. A file that is read only for its
/// outputs need not declare the inputs.
Property parseProperty(std::string_view bytes, const Description &model, Allowance &allowance,
                       std::string_view path = "FILE", bool isForOutputs = false);

} // namespace approx::runtime::vnnlib
