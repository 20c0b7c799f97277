#include "approx/Target/Common/ConstantPool.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {

template <typename Number>
Number *ConstantPool::grow(int64_t count, int64_t &offset) {
  offset = std::ssize(data);
  sizes[offset] =
      static_cast<int64_t>(llvm::alignTo(std::max<int64_t>(count, 1) * sizeof(Number), 64));
  data.resize(offset + sizes[offset]);
  return reinterpret_cast<Number *>(data.data() + offset);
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

int64_t ConstantPool::table(ElementsAttr values, Type element, int64_t stride) {
  const int64_t run = values.getShapedType().getShape().back();
  return element.isF32() ? addPadded<float>(values, run, stride)
                         : addPadded<double>(values, run, stride);
}

int64_t ConstantPool::order(ElementsAttr order, Shape shape, int64_t stride) {
  return addPadded<int32_t>(order, shape.channels, stride);
}

int64_t ConstantPool::numbers(ArrayRef<int64_t> values) {
  int64_t offset = 0;
  llvm::copy(values, grow<int64_t>(std::ssize(values), offset));
  return offset;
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

} // namespace approx
