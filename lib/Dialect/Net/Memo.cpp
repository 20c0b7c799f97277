// Facts about a term that take a pass over it, and so are remembered.
#include "approx/Dialect/Net/Net.h"

#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::net {
namespace {

std::vector<double> findDualNorms(TermAttr term, Shape shape, bool euclidean) {
  const Table weights(term.getMatrices());
  const int64_t rows = term.isDiagonal() ? 1 : term.inputChannels();
  std::vector<double> ofMatrices(weights.size() / rows);
  const auto include = [&](double &norm, double size) {
    norm = euclidean ? roundedUp(norm + size) : std::max(norm, size);
  };
  for (int64_t index = 0; index < weights.size(); ++index) {
    const double weight = std::abs(weights[index]);
    include(ofMatrices[index / (rows * shape.channels) * shape.channels + index % shape.channels],
            euclidean ? roundedUp(weight * weight) : weight);
  }
  std::vector<double> norms(shape.neurons());
  DenseMap<std::pair<int32_t, int32_t>, int64_t> edgesBetween;
  int64_t overlap = 1;
  for (const Edge &edge : term.edgeList()) {
    overlap = std::max(overlap, ++edgesBetween[{edge.output, edge.input}]);
    for (int64_t channel = 0; channel < shape.channels; ++channel)
      include(norms[edge.output * shape.channels + channel],
              ofMatrices[edge.matrix * shape.channels + channel]);
  }
  for (double &norm : norms)
    norm =
        roundedUp(static_cast<double>(overlap) * (euclidean ? roundedUp(std::sqrt(norm)) : norm));
  return norms;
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

ElementsAttr dualNorms(TermAttr term, Shape shape, bool euclidean) {
  if (!weights::isKnown(term.getMatrices()))
    return weights::DualNormsAttr::get(term.getContext(), valueType(term.getContext(), shape), term,
                                       euclidean);
  const std::scoped_lock lock(memoOf(term).mutex);
  ElementsAttr &known = memoOf(term).dualNorms[{term, shape.sites, euclidean}];
  if (!known)
    known = makeTable(term.getContext(), {shape.sites, shape.channels},
                      findDualNorms(term, shape, euclidean));
  return known;
}

ArrayAttr transposed(ArrayRef<Attribute> terms) {
  SmallVector<Attribute> each;
  for (const Attribute term : terms)
    each.push_back(cast<TermAttr>(term).transposed());
  return ArrayAttr::get(terms.front().getContext(), each);
}

} // namespace approx::net
