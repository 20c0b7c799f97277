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

} // namespace approx::importer
