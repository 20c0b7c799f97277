// Facts about a term that take a pass over it, and so are remembered.
#include "approx/Dialect/Net/Net.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::net {
namespace {

ElementsAttr transposeEach(ElementsAttr matrices) {
  constexpr int64_t kBand = 16; // Rows that are read together, so that writes fill cache lines.
  const ArrayRef<int64_t> sizes = matrices.getShapedType().getShape();
  const int64_t rows = sizes[1];
  const int64_t columns = sizes[2];
  const Table source(matrices);
  std::vector<double> result(source.size());
  for (int64_t start = 0; start < source.size(); start += rows * columns)
    for (int64_t band = 0; band < rows; band += kBand)
      for (int64_t column = 0; column < columns; ++column)
        for (int64_t row = band; row < std::min(rows, band + kBand); ++row)
          result[start + column * rows + row] = source[start + row * columns + column];
  return makeWeights(matrices.getContext(), {sizes[0], columns, rows}, result);
}

NetDialect::Memo &memoOf(TermAttr term) { return *cast<NetDialect>(term.getDialect()).memo; }

} // namespace

TermAttr TermAttr::transposed() const {
  const std::scoped_lock lock(memoOf(*this).mutex);
  DenseMap<TermAttr, TermAttr> &transposes = memoOf(*this).transposes;
  if (const TermAttr known = transposes.lookup(*this))
    return known;
  std::vector<Edge> edges = edgeList();
  for (Edge &edge : edges)
    std::swap(edge.input, edge.output);
  const TermAttr made =
      makeTerm(std::move(edges), isDiagonal() ? getMatrices() : transposeEach(getMatrices()),
               relativeError());
  transposes.try_emplace(made, *this);
  return transposes[*this] = made;
}

ArrayRef<int32_t> TermAttr::fanIn() const {
  const std::scoped_lock lock(memoOf(*this).mutex);
  auto [entry, isNew] = memoOf(*this).fanIns.try_emplace(getEdges());
  std::vector<int32_t> &counts = entry->second;
  if (isNew)
    for (const Edge &edge : edgeList()) {
      counts.resize(std::max<size_t>(counts.size(), edge.output + 1));
      ++counts[edge.output];
    }
  return counts;
}

ArrayAttr transposed(ArrayRef<Attribute> terms) {
  SmallVector<Attribute> each;
  for (const Attribute term : terms)
    each.push_back(cast<TermAttr>(term).transposed());
  return ArrayAttr::get(terms.front().getContext(), each);
}

} // namespace approx::net
