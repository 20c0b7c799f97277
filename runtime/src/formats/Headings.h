// Matches a table's columns to the model by the names above them.
#pragma once

#include "formats/Array.h"
#include "support/Json.h"

namespace approx::runtime {

/// Puts the columns in the order of `tensors`, if a heading names them all, and throws if one names
/// only some and those are out of place. A row may hold the tensors twice, as a segment's does.
/// A tensor's elements are named like "x[2]" or "x_2", and so are those of all tensors together, by
/// the name `whole`.
void matchColumns(Array &array, const std::vector<Tensor> &tensors, const char *whole,
                  Allowance allowance);

/// One tensor of a single value for each name.
std::vector<Tensor> scalarsNamed(const std::vector<std::string> &names);

} // namespace approx::runtime
