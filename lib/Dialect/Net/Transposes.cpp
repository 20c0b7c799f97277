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

} // namespace

TermAttr Transposes::of(TermAttr term) {
  TermAttr &transposed = known[term];
  if (!transposed) {
    std::vector<Edge> edges = term.edgeList();
    for (Edge &edge : edges)
      std::swap(edge.input, edge.output);
    transposed =
        makeTerm(std::move(edges),
                 term.isDiagonal() ? term.getMatrices() : transposeEach(term.getMatrices()),
                 term.relativeError());
  }
  return transposed;
}

ArrayAttr Transposes::of(ArrayRef<Attribute> terms) {
  SmallVector<Attribute> transposed;
  for (const Attribute term : terms)
    transposed.push_back(of(cast<TermAttr>(term)));
  return ArrayAttr::get(terms.front().getContext(), transposed);
}

} // namespace approx::net
