// Operators that read or replace elements at indices.
#include "Indexing.h"

#include "Chooser.h"
#include "Disputes.h"
#include "Elementwise.h"
#include "Filter.h"
#include "Integers.h"
#include "Steps.h"
#include "Table.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

/// Where the elements of a result come from, if a variable position is 0.
struct Reads {
  Dims dims;
  Indices firsts;
  Indices positions; ///< For each element, which position moves it.
  int64_t stride;    ///< How far that moves it, for each unit.
};

/// Each of `positions` is below `size`.
Tensor readAt(Emitter &emit, const Tensor &x, const Reads &reads, const Tensor &positions,
              int64_t size) {
  countOf({countOf(reads.dims), size}); // Limits the work.
  Chooser chooser(emit, {x}, reads.dims);
  for (const auto [element, first, position] : llvm::enumerate(reads.firsts, reads.positions))
    for (int64_t at = 0; at < size; ++at)
      chooser.add(element, position * size + at, chooser.contentOf(first + at * reads.stride));
  return emit.sum(
      {{chooser.chosenBy(oneHot(emit, positions, size))}, {zeroWhereDefined(emit, positions)}});
}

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
  if (const int64_t size = x.dims()[axis]; !node.input(1).isConstant())
    return readAt(node.emit, x, {dims, indices, countingUp(countOf(dims)), stride},
                  positionsAlong(node.emit, node.input(1), size), size);
  for (auto [index, position] : llvm::zip(indices, node.integerInput(1)))
    index += resolveIndex(position, axis, x.dims()) * stride;
  return node.emit.pick(x, dims, indices);
}

/// The slices of input 0 that the rows of input 1 name.
struct Slices {
  Dims dims;
  Indices indices; ///< If the rows vary, as if they held zeros.
  int64_t length;  ///< Of each.
  /// The sizes of the axes that a row names.
  ArrayRef<int64_t> named;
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
  const Dims positions = node.input(1).isConstant() ? node.integerInput(1) : Dims(countOf(table));
  Slices slices{joined(table.drop_back(), whole.drop_front(shared + width)),
                {},
                length,
                whole.slice(shared, width)};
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

/// For each row of a variable, the number of the slice that it names.
Tensor slicesNamedBy(Emitter &emit, const Tensor &table, const Slices &slices) {
  const int64_t width = std::ssize(slices.named);
  const int64_t rows = table.count() / width;
  const Dims strides = stridesOf(slices.named);
  std::vector<Scaled> parts;
  for (int64_t axis = 0; axis < width; ++axis) {
    const Tensor column = emit.pick(table, {rows}, stridedIndices({rows}, {width}, axis));
    parts.push_back({positionsAlong(emit, column.withType(table.type()), slices.named[axis]),
                     Tensor::scalar(exactly(strides[axis]))});
  }
  return emit.sum(parts);
}

Tensor gatherSlices(Node &node) {
  const Slices slices = readSlices(node, node.integer("batch_dims", 0));
  if (node.input(1).isConstant())
    return node.emit.pick(node.input(0), slices.dims, slices.indices);
  const Tensor positions = slicesNamedBy(node.emit, node.input(1), slices);
  const Indices rows = stridedIndices({positions.count(), slices.length}, {1, 0});
  return readAt(node.emit, node.input(0), {slices.dims, slices.indices, rows, slices.length},
                positions, countOf(slices.named));
}

/// It is undefined where two rows name one slice.
Tensor scatteredAt(Emitter &emit, const Tensor &x, const Tensor &positions, const Tensor &updates,
                   const Slices &slices) {
  const int64_t size = countOf(slices.named);
  countOf({positions.count(), x.count()}); // Limits the work.
  const Chooser sources(emit, {x, updates}, {});
  std::vector<Chooser::Content> usual(x.count());
  for (auto [element, content] : llvm::enumerate(usual))
    content = sources.contentOf(element);
  Chooser chooser(emit, {x, updates}, x.dims(), std::move(usual));
  Filter writes(positions.count() * size, size);
  for (int64_t row = 0; row < positions.count(); ++row)
    for (int64_t slice = 0; slice < size; ++slice) {
      writes.add(slice, row * size + slice, {1});
      for (int64_t at = 0; at < slices.length; ++at)
        chooser.add(slice * slices.length + at, row * size + slice,
                    sources.contentOf(x.count() + row * slices.length + at));
    }
  const Tensor truths = oneHot(emit, positions, size).reshaped({writes.map.inputs});
  const Tensor once = zeroWithin(emit, applyFilters(emit, truths, {{0, writes}}), 0, 1);
  return emit.sum({{chooser.chosenBy(truths)}, {zeroWhereDefined(emit, {positions, once})}});
}

Tensor scatterSlices(Node &node) {
  node.choice("reduction", {"none"});
  const Tensor &x = node.input(0);
  if (node.input(1).count() == 0 && node.input(2).count() == 0)
    return x;
  const Slices slices = readSlices(node, 0);
  const Tensor updates = node.input(2).reshaped(slices.dims);
  if (!node.input(1).isConstant())
    return scatteredAt(node.emit, x, slicesNamedBy(node.emit, node.input(1), slices), updates,
                       slices);
  const int64_t afterX = x.count();
  Indices indices = countingUp(afterX);
  for (const auto [update, index] : llvm::enumerate(slices.indices))
    if (std::exchange(indices[index], afterX + update) >= afterX)
      refuse("It writes to one element twice, in an order that ONNX leaves open.");
  return node.emit.pick({x, updates}, x.dims(), indices);
}

/// The text truncates floats, and onnxruntime does not.
Tensor wholeNumbers(const Tensor &x) {
  const auto isWhole = [](double number) { return number == std::floor(number); };
  if (x.type().isFloat() && !x.isConstant())
    refuse("Its indices are floats that depend on the model's input. Cast them to integers first.");
  if (x.type().isFloat() &&
      !(x.stored().elements().isExact() && llvm::all_of(x.stored().elements().values(), isWhole)))
    refuseDisputed("Its indices are not whole numbers.", "Cast them to integers first.");
  return x.isConstant() ? x.stored() : x;
}

/// An index outside the depth turns nothing on. Before opset 11, engines differ on a negative one.
Tensor oneHotOf(Node &node) {
  Emitter &emit = node.emit;
  const Tensor indices = wholeNumbers(node.input(0));
  const double depth = std::trunc(node.input(1).reshaped({}).stored(0));
  const Tensor values = node.input(2).reshaped({2});
  const int64_t axis = resolveAxis(node.integer("axis", -1), indices.rank() + 1);
  if (depth < 1 || depth > kMostElements)
    refuse("Its depth must be from 1 to {0}.", kMostElements);
  const auto size = static_cast<int64_t>(depth);
  const Dims dims = joined(indices.dims(), {size});
  if (indices.isConstant()) {
    Indices isOn(countOf(dims));
    const std::vector<double> listed = indices.elements().values();
    for (const auto [row, index] : llvm::enumerate(listed)) {
      if (index < 0 && node.opset < 11)
        refuseDisputed("It has a negative index.", "Export it with opset 11 or later.");
      if (index >= -depth && index < depth)
        isOn[row * size + llvm::mod(static_cast<int64_t>(index), size)] = 1;
    }
    return values.gathered(dims, isOn).withAxisMoved(-1, axis);
  }
  const Tensor other =
      node.opset < 11 ? zeroWithin(emit, isGreater(emit, Tensor::scalar({}, kInt64), indices), 0, 0)
                            .reshaped(joined(indices.dims(), {1}))
                      : isZeroDistance(emit, distancesFrom(emit, indices, -size, size));
  const Tensor truths = emit.sum({{oneHot(emit, indices, size)}, {other}}).withType(kBool);
  return steppedBetween(emit, truths, values.gathered({}, {1}), values.gathered({}, {0}))
      .withType(values.type())
      .withAxisMoved(-1, axis);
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

Tensor gatheredAt(Emitter &emit, const Tensor &x, const Tensor &indices, int64_t axis) {
  const ArrayRef<int64_t> dims = x.dims();
  const int64_t size = dims[axis];
  const int64_t after = countOf(dims.drop_front(axis + 1));
  const Dims flat{countOf(dims.take_front(axis)), indices.count(), after};
  Dims kept = x.dims();
  kept[axis] = indices.count();
  const Reads reads{kept, stridedIndices(flat, {size * after, 0, 1}),
                    stridedIndices(flat, {0, 1, 0}), after};
  return readAt(emit, x, reads, positionsAlong(emit, indices, size), size);
}

std::vector<Operator> indexingOperators() {
  return {
      {"GatherElements", gatherElements, Variables::Any},
      {"GatherND", gatherSlices, Variables::Any},
      {"OneHot", oneHotOf, Variables::First, "Variables must be integers"},
      {"ScatterND", scatterSlices, Variables::Any, "No `reduction`"},
      {"Trilu", triangle, Variables::First},
  };
}

} // namespace approx::importer
