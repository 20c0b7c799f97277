// How users' arrays hold one query's values, on the command line and in Python.
#pragma once

#include "formats/Array.h"
#include "support/Json.h"

namespace approx::runtime {

/// The shape of one query's inputs or outputs: a single tensor's without its batch axis, or flat.
inline Shape itemShape(const std::vector<Tensor> &tensors, int64_t size) {
  if (tensors.size() != 1 || tensors.front().shape.empty() ||
      elementCount(tensors.front().shape) != size)
    return {size};
  const Shape &shape = tensors.front().shape;
  return {shape.begin() + (shape.size() > 1 && shape.front() == 1), shape.end()};
}

/// The first and the second half of each row.
inline std::pair<approx_array, approx_array> splitPairs(approx_array rows) {
  rows.stride = rows.columns;
  rows.columns /= 2;
  approx_array ends = rows;
  ends.data = static_cast<const char *>(rows.data) +
              rows.columns * (rows.type == APPROX_FLOAT32 ? sizeof(float) : sizeof(double));
  return {rows, ends};
}

} // namespace approx::runtime
