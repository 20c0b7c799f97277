// Turns the method that a caller asked for into those that run, and finds their programs.
#pragma once

#include "exec/Device.h"
#include "exec/Methods.h"

namespace approx::runtime {

/// What a caller wants to know of each row of the Jacobian.
enum class Wanted {
  Entries,
  Product, ///< With a direction.
  Sum      ///< Of its entries' sizes. That is far cheaper, since most entries keep their sign.
};

/// What the rows' lengths need, when inputs are measured in this approx_norm.
inline Wanted wantedFor(int32_t norm) {
  return norm == APPROX_NORM_INF ? Wanted::Sum : Wanted::Entries;
}

struct JacobianPlan {
  /// `rows` is the most that a query has. Throws if the programs were not compiled.
  JacobianPlan(const approx_verifier &verifier, int32_t asked, int64_t rows, Wanted wanted);

  /// For that many queries.
  Needs needs(int64_t queries) const;

  bool hasHead() const { return static_cast<bool>(tangentHead); }

  const approx_verifier &verifier;
  const int64_t rows;
  const Wanted wanted;
  Program slopes, cotangent, cotangentSum, tangent, tangentHead, cotangentHead;
  Program allowance; ///< Only a network with jumps has it.
  /// Those that follow Fast-Lip, which is quick and always runs first.
  std::vector<approx_method> methods;

private:
  /// How often a method runs back-substitution for each query.
  int64_t runsOf(approx_method method) const;
  double mostWorkOf(approx_method method) const;
  bool isCheap(approx_method method) const;
  bool isFarCheaperForward() const;
};

} // namespace approx::runtime
