// Numbers that go with a query's inputs, such as eps and clips, in the shapes that users give them.
#pragma once

#include "formats/Array.h"

namespace approx::runtime {

struct Spread {
  Shape item;      ///< Of one query's inputs.
  int64_t queries; ///< If 1, the array may make more.
  /// Whether a query takes a single number, as the radius of an l1 or l2 ball is.
  bool isOneForQuery = false;
};

/// Gives one row or one for each query, of one number or one for each input. The array holds those,
/// or a number for each query or each channel. Throws if it could be read in two ways.
/// It is replaced if numbers must be repeated, and must outlive the result.
approx_array broadcast(Array &array, const Spread &spread, Allowance allowance);

} // namespace approx::runtime
