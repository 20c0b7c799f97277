#include "approx/Target/Common/ConstantPool.h"

#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Table.h"
#include "approx/Target/Common/Emitter.h"
#include "approx/module.h"

#include <set>

using namespace mlir;

namespace approx {

ConstantPool::ConstantPool(Packer packer) : packer(packer) {}
ConstantPool::~ConstantPool() = default;

int64_t ConstantPool::reserve(int64_t room) {
  sizes[constants.size] = room;
  return std::exchange(constants.size, constants.size + room);
}

template <typename Number>
Number *ConstantPool::grow(int64_t count, int64_t &offset) {
  const int64_t room = StoredConstants::roomFor(count * int64_t{sizeof(Number)});
  offset = reserve(room);
  constants.known.append(room, 0);
  return reinterpret_cast<Number *>(constants.known.data() + constants.known.size() - room);
}

template <typename Number>
int64_t ConstantPool::addPadded(ElementsAttr values, int64_t run, int64_t stride) {
  auto [entry, isNew] =
      offsets.try_emplace({values.getAsOpaquePointer(), sizeof(Number), run, stride});
  if (isNew) {
    const Table source(values);
    const int64_t runs = source.size() / run;
    Number *target = grow<Number>(runs * stride, entry->second);
    for (int64_t row = 0; row < runs; ++row)
      for (int64_t column = 0; column < run; ++column)
        target[row * stride + column] = static_cast<Number>(source[row * run + column]);
  }
  return entry->second;
}

/// In its own type, with no padding.
int64_t ConstantPool::store(ElementsAttr values) {
  const int64_t run = values.getShapedType().getShape().back();
  if (weights::isKnown(values))
    return values.getElementType().isF32() ? addPadded<float>(values, run, run)
                                           : addPadded<double>(values, run, run);
  auto [entry, isNew] = offsets.try_emplace(
      {values.getAsOpaquePointer(), bytesOf(values.getElementType()), run, run});
  if (isNew) {
    entry->second = reserve(StoredConstants::roomFor(values));
    constants.gaps.push_back({entry->second, values});
  }
  return entry->second;
}

int64_t ConstantPool::addPacking(ElementsAttr values, Type element, int64_t stride) {
  const weights::Parts parts(values);
  const ArrayRef<int64_t> shape = parts.source.getShapedType().getShape();
  const int64_t runs = values.getNumElements() / values.getShapedType().getShape().back();
  const int64_t size = StoredConstants::roomFor(runs * stride * bytesOf(element));
  const auto storeFactors = [&](ElementsAttr factors) { return factors ? store(factors) : -1; };
  packed.push_back({.offset = -packedSize() - size,
                    .size = size,
                    .source = store(parts.source),
                    .row_scales = storeFactors(parts.rowScales),
                    .column_scales = storeFactors(parts.columnScales),
                    .matrices = shape.size() == 3 ? shape[0] : 1,
                    .rows = shape[shape.size() - 2],
                    .columns = shape.back(),
                    .transposed = parts.isTransposed,
                    .stride = stride,
                    .source_number_size = bytesOf(parts.source.getElementType()),
                    .number_size = bytesOf(element)});
  return packed.back().offset;
}

int64_t ConstantPool::table(ElementsAttr values, Type element, int64_t stride) {
  const int64_t run = values.getShapedType().getShape().back();
  if (packer == Packer::Compiler)
    return element.isF32() ? addPadded<float>(values, run, stride)
                           : addPadded<double>(values, run, stride);
  if (weights::Parts(values).source == values && element == values.getElementType() &&
      stride == run)
    return store(values);
  auto [entry, isNew] =
      offsets.try_emplace({values.getAsOpaquePointer(), bytesOf(element), run, stride});
  if (isNew)
    entry->second = addPacking(values, element, stride);
  return entry->second;
}

int64_t ConstantPool::order(ElementsAttr order, Shape shape, int64_t stride) {
  return addPadded<int32_t>(order, shape.channels, stride);
}

int64_t ConstantPool::places(ElementsAttr neurons, int64_t channels, int64_t stride) {
  auto [entry, isNew] = offsets.try_emplace({neurons.getAsOpaquePointer(), 4, channels, -stride});
  if (isNew)
    llvm::transform(Table(neurons).toVector<int32_t>(),
                    grow<int32_t>(neurons.getNumElements(), entry->second), [&](int32_t neuron) {
                      return neuron < 0 ? -1 : neuron / channels * stride + neuron % channels;
                    });
  return entry->second;
}

int64_t ConstantPool::numbers(ArrayRef<int64_t> values) {
  auto [entry, isNew] = lists.try_emplace(values.vec());
  if (isNew)
    llvm::copy(values, grow<int64_t>(std::ssize(values), entry->second));
  return entry->second;
}

int64_t ConstantPool::edges(net::TermAttr term, int64_t sites) {
  auto [entry, isNew] = offsets.try_emplace({term.getEdges().getAsOpaquePointer(), 4, sites, 0});
  if (!isNew)
    return entry->second;
  const std::vector<net::Edge> edges = term.edgeList();
  int32_t *table = grow<int32_t>(sites + 1 + 2 * std::ssize(edges), entry->second);
  auto edge = edges.begin();
  auto next = static_cast<int32_t>(sites + 1);
  for (int64_t site = 0; site <= sites; ++site) {
    table[site] = next;
    for (; edge != edges.end() && edge->output == site; ++edge) {
      table[next++] = edge->input;
      table[next++] = edge->matrix;
    }
  }
  return entry->second;
}

ConstantPool::Reading ConstantPool::reading(ArrayRef<int64_t> tables) const {
  Reading reading;
  std::set<int64_t> read(tables.begin(), tables.end());
  for (auto [index, packing] : llvm::enumerate(packed))
    if (read.contains(packing.offset)) {
      reading.packings.push_back(static_cast<int64_t>(index));
      read.insert({packing.source, packing.row_scales, packing.column_scales});
    }
  for (const int64_t offset : read)
    reading.storedBytes += offset < 0 ? 0 : sizes.at(offset);
  return reading;
}

ArrayRef<approx_packing> ConstantPool::packings() const { return packed; }

int64_t ConstantPool::packedSize() const { return packed.empty() ? 0 : -packed.back().offset; }

} // namespace approx
