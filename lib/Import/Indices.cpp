#include "Indices.h"

#include "Refusal.h"

#include <numeric>

using llvm::ArrayRef;

namespace approx::importer {

int64_t countOf(ArrayRef<int64_t> dims) {
  if (std::ssize(dims) > kMostAxes)
    refuse("A tensor has {0} axes, and the limit is {1}.", dims.size(), kMostAxes);
  int64_t product = 1;
  for (const int64_t size : dims) {
    if (size < 0)
      refuse("The shape {0} has a negative size.", describe(dims));
    if (size > kMostElements / product)
      refuse("It needs an array of shape {0}, and the limit is {1} elements.\n"
             "Verify a smaller model, or a smaller input.",
             describe(dims), kMostElements);
    product *= std::max<int64_t>(size, 1);
  }
  return llvm::is_contained(dims, 0) ? 0 : product;
}

Dims stridesOf(ArrayRef<int64_t> dims) {
  Dims strides(dims.size());
  std::exclusive_scan(dims.rbegin(), dims.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
  return strides;
}

Dims joined(ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  Dims dims(first);
  llvm::append_range(dims, second);
  return dims;
}

int64_t resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    refuse("It names axis {0} of a shape that has {1} axes.", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Dims resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Dims resolved;
  for (const int64_t axis : axes) {
    if (llvm::is_contained(resolved, resolveAxis(axis, rank)))
      refuse("It names an axis twice in {0}.", describe(axes));
    resolved.push_back(resolveAxis(axis, rank));
  }
  return resolved;
}

int32_t resolveIndex(int64_t index, int64_t axis, ArrayRef<int64_t> dims) {
  if (index < -dims[axis] || index >= dims[axis])
    refuse("Its index {0} is outside axis {1} of the shape {2}.", index, axis, describe(dims));
  return static_cast<int32_t>(index < 0 ? index + dims[axis] : index);
}

Dims allAxes(int64_t rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Indices countingUp(int64_t count) { return stridedIndices({count}, {1}); }

Indices inverse(const Indices &permutation) {
  Indices indices(permutation.size());
  for (const auto [index, position] : llvm::enumerate(permutation))
    indices[position] = index;
  return indices;
}

Indices stridedIndices(ArrayRef<int64_t> dims, ArrayRef<int64_t> strides, int64_t first) {
  Indices indices(countOf(dims), static_cast<int32_t>(first));
  if (indices.empty())
    return indices;
  // Each axis, from the last, repeats the block that the later axes have filled.
  int64_t block = 1;
  for (const auto [size, stride] : llvm::zip(llvm::reverse(dims), llvm::reverse(strides))) {
    for (int64_t step = 1; step < size; ++step)
      for (int64_t at = 0; at < block; ++at)
        indices[step * block + at] = indices[at] + step * stride;
    block *= size;
  }
  return indices;
}

Dims broadcastDims(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Dims dims = joined(Dims(std::max(a.size(), b.size()) - a.size(), 1), a);
  for (auto [size, other] : llvm::zip(llvm::reverse(dims), llvm::reverse(b))) {
    if (size != other && size != 1 && other != 1)
      refuse("The shapes {0} and {1} cannot be broadcast together.", describe(a), describe(b));
    size = size == 1 ? other : size;
  }
  return dims;
}

Indices broadcastIndices(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  if (broadcastDims(from, to) != to)
    refuse("The shape {0} cannot be broadcast to {1}.", describe(from), describe(to));
  const Dims padded = joined(Dims(to.size() - from.size(), 1), from);
  Dims strides = stridesOf(padded);
  for (auto [stride, size] : llvm::zip(strides, padded))
    stride = size == 1 ? 0 : stride;
  return stridedIndices(to, strides);
}

} // namespace approx::importer
