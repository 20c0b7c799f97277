// Linear equalities between inputs, solved so that some inputs are defined by the free ones.
#pragma once

#include "formats/vnnlib/Property.h"

namespace approx::runtime::verify {

struct Box;

class Equalities {
public:
  /// Wherever the equalities hold, the input is the sum of the constant and the terms. Those are on
  /// free inputs, and on inputs that later definitions define.
  struct Definition {
    int32_t input;
    Number constant;
    std::vector<vnnlib::Term> terms;
  };

  /// Solves `constant + terms = 0` for one more input. False if it leaves none to solve for, or if
  /// elimination has taken too long.
  bool add(Number constant, std::span<const vnnlib::Term> terms, Allowance &allowance);

  bool defines(size_t input) const { return input < places.size() && places[input] >= 0; }

  /// Whether an input is defined by several, so that no box of those can keep it within its ends.
  bool definesBySum(size_t input) const {
    return defines(input) && definitions[places[input]].terms.size() > 1;
  }

  /// True only if one of the two inputs is defined as exactly the other.
  bool tie(size_t first, size_t second) const;

  /// Each sets the defined inputs from the free ones. The first has no error bound.
  void complete(std::span<double> point) const;
  void enclose(Box &box) const;

  /// Cuts off parts of the box where the equalities cannot hold. False if that is all of it.
  bool narrow(Box &box) const;

  std::vector<Definition> definitions;

private:
  std::vector<int32_t> places; ///< Of each input's definition, or -1.
  int64_t work = 0;
};

} // namespace approx::runtime::verify
