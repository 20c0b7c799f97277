// A VNN-LIB file, as linear constraints in disjunctive normal form.
#pragma once

#include "formats/Allowance.h"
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

struct Term {
  bool isOutput;
  int32_t index; ///< In the flat inputs, or in the flat outputs.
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
};

/// Indices of constraints that all hold.
using Conjunction = std::vector<int32_t>;

/// Holds where `common` and at least one of `cases` do. With no cases it holds nowhere.
struct Formula {
  Conjunction common;
  std::vector<Conjunction> cases = std::vector<Conjunction>(1);
};

struct Property {
  /// In order of index. No variable comes twice, and no weight is exactly zero.
  std::span<const Term> inputTerms(const Constraint &constraint) const {
    return std::span(terms).subspan(constraint.firstTerm, constraint.inputs);
  }
  std::span<const Term> outputTerms(const Constraint &constraint) const {
    return std::span(terms).subspan(constraint.firstTerm + constraint.inputs, constraint.outputs);
  }

  Formula formula;
  std::vector<Constraint> constraints;
  std::vector<Term> terms;

  /// What a file of version 2 declares. One of version 1 leaves these empty.
  std::string network;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

/// Reads version 1 or 2, about this model. Inputs need not be declared or bounded. A message gives
/// the line and the column, and leaves the file's name for the caller to add.
Property parseProperty(std::string_view bytes, const Description &model, Allowance &allowance);

} // namespace approx::runtime::vnnlib
