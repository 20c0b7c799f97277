#include "Sequences.h"

#include "Refusal.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace approx::importer {
namespace {

/// The same selection of what an engine holds, since a discrete choice may follow.
Tensor picked(Emitter &emit, llvm::ArrayRef<Tensor> sources, const Dims &dims,
              const Indices &indices) {
  Tensor result = emit.pick(sources, dims, indices).withType(sources.front().type());
  if (!llvm::all_of(sources, std::mem_fn(&Tensor::isConstant)))
    return result;
  const auto held = [=, &emit, sources = sources.vec()]() {
    return emit.pick(llvm::map_to_vector<0>(sources, [](const Tensor &x) { return x.stored(); }),
                     dims, indices);
  };
  return result.withStored(held, sources);
}

} // namespace

Tensor itemOf(Emitter &emit, const Tensor &x, int64_t index, int64_t axis) {
  Dims dims = x.dims();
  Dims strides = stridesOf(dims);
  const int64_t first = index * strides[axis];
  dims.erase(dims.begin() + axis);
  strides.erase(strides.begin() + axis);
  return picked(emit, x, dims, stridedIndices(dims, strides, first));
}

Tensor stacked(Emitter &emit, llvm::ArrayRef<Tensor> items, int64_t axis) {
  if (items.empty() || !llvm::all_equal(llvm::map_range(items, std::mem_fn(&Tensor::dims))))
    refuse("It gathers results over no steps, or over steps that give different shapes.");
  Dims dims = items.front().dims();
  Dims strides = stridesOf(dims);
  axis = resolveAxis(axis, std::ssize(dims) + 1);
  strides.insert(strides.begin() + axis, countOf(dims));
  dims.insert(dims.begin() + axis, std::ssize(items));
  return picked(emit, items, dims, stridedIndices(dims, strides));
}

Tensor partOf(Emitter &emit, const Tensor &x, int64_t axis, int64_t first, int64_t count,
              int64_t step) {
  Dims dims = x.dims();
  Dims strides = stridesOf(dims);
  first *= strides[axis];
  dims[axis] = count;
  strides[axis] *= step;
  return emit.pick(x, dims, stridedIndices(dims, strides, first));
}

Tensor concatenated(Emitter &emit, llvm::ArrayRef<Tensor> parts, int64_t axis) {
  Dims dims = parts.front().dims();
  int64_t total = 0;
  for (const Tensor &part : parts) {
    dims[axis] = part.rank() > axis ? part.dims()[axis] : 0;
    if (part.dims() != dims)
      refuse("It cannot join the shapes {0} and {1} along axis {2}.",
             describe(parts.front().dims()), describe(part.dims()), axis);
    total += dims[axis];
  }
  dims[axis] = total;

  // Each part gives one run of elements for each index of the axes before `axis`.
  const int64_t runs = countOf(llvm::ArrayRef(dims).take_front(axis));
  const int64_t stride = countOf(llvm::ArrayRef(dims).drop_front(axis));
  Indices indices(countOf(dims));
  int32_t source = 0;
  int64_t offset = 0;
  for (const Tensor &part : parts) {
    const int64_t length = countOf(llvm::ArrayRef(part.dims()).drop_front(axis));
    for (const int32_t at : stridedIndices({runs, length}, {stride, 1}, offset))
      indices[at] = source++;
    offset += length;
  }
  return emit.pick(parts, dims, indices);
}

} // namespace approx::importer
