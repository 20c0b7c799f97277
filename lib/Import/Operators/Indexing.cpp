// Operators that read or replace elements at constant indices.
#include "Table.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

Tensor gatherElements(Node &node) {
  const Tensor &x = node.input(0);
  const Dims &dims = node.input(1).dims();
  const int64_t axis = resolveAxis(node.integer("axis", 0), x.rank());
  Dims reach = x.dims();
  reach[axis] = kMostElements;
  if (!llvm::equal(dims, reach, std::less_equal()))
    refuse("Its indices of shape {0} do not fit the shape {1}.", describe(dims),
           describe(x.dims()));
  Dims strides = stridesOf(x.dims());
  const int64_t stride = std::exchange(strides[axis], 0);
  Indices indices = stridedIndices(dims, strides);
  for (auto [index, position] : llvm::zip(indices, node.integerInput(1)))
    index += resolveIndex(position, axis, x.dims()) * stride;
  return node.emit.pick(x, dims, indices);
}

/// The slices of input 0 that the rows of input 1 name.
struct Slices {
  Dims dims;
  Indices indices;
};

/// The two inputs share their first `shared` axes, which the rows leave out.
Slices readSlices(Node &node, int64_t shared) {
  const ArrayRef<int64_t> whole = node.input(0).dims();
  const ArrayRef<int64_t> table = node.inputWithAxes(1, 1).dims();
  if (shared < 0 || shared >= std::ssize(table) || shared + table.back() > std::ssize(whole) ||
      whole.take_front(shared) != table.take_front(shared))
    refuse("Its indices of shape {0} do not fit the shape {1}.", describe(table), describe(whole));
  const int64_t width = table.back();
  const int64_t length = countOf(whole.drop_front(shared + width));
  const int64_t rowsPerBatch = countOf(table.drop_front(shared).drop_back());
  const Dims positions = node.integerInput(1);
  Slices slices{joined(table.drop_back(), whole.drop_front(shared + width)), {}};
  slices.indices.reserve(countOf(slices.dims));
  for (int64_t row = 0; row < std::ssize(positions) / width; ++row) {
    int64_t slice = row / rowsPerBatch;
    for (int64_t axis = shared; axis < shared + width; ++axis)
      slice =
          slice * whole[axis] + resolveIndex(positions[row * width + axis - shared], axis, whole);
    llvm::append_range(slices.indices, stridedIndices({length}, {1}, slice * length));
  }
  return slices;
}

Tensor gatherSlices(Node &node) {
  const Slices slices = readSlices(node, node.integer("batch_dims", 0));
  return node.emit.pick(node.input(0), slices.dims, slices.indices);
}

Tensor scatterSlices(Node &node) {
  node.choice("reduction", {"none"});
  const Tensor &x = node.input(0);
  const Slices slices = readSlices(node, 0);
  const Tensor updates = node.input(2).reshaped(slices.dims);
  const int64_t afterX = x.count();
  Indices indices = countingUp(afterX);
  for (const auto [update, index] : llvm::enumerate(slices.indices))
    if (std::exchange(indices[index], afterX + update) >= afterX)
      refuse("It writes to one element twice, in an order that ONNX leaves open.");
  return node.emit.pick({x, updates}, x.dims(), indices);
}

Tensor triangle(Node &node) {
  const Tensor &x = node.input(0);
  if (x.rank() < 2)
    refuse("It needs matrices, but has an input of shape {0}.", describe(x.dims()));
  const int64_t diagonal = node.hasInput(1) ? node.soleInteger(1) : 0;
  const bool isUpper = node.flag("upper", true);
  const int64_t rows = x.dims()[x.rank() - 2];
  const int64_t columns = x.dims().back();
  Indices indices = countingUp(x.count());
  for (int32_t &at : indices)
    if (const int64_t above = at % columns - at / columns % rows;
        isUpper ? above < diagonal : above > diagonal)
      at = static_cast<int32_t>(indices.size());
  return node.emit.pick({x, Tensor::scalar({})}, x.dims(), indices);
}

} // namespace

std::vector<Operator> indexingOperators() {
  return {
      {"GatherElements", gatherElements, Variables::First},
      {"GatherND", gatherSlices, Variables::First},
      {"ScatterND", scatterSlices, Variables::Any, "Constant indices, and no `reduction`"},
      {"Trilu", triangle, Variables::First},
  };
}

} // namespace approx::importer
