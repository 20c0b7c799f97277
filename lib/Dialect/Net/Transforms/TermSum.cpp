#include "TermSum.h"

#include "ErrorBounds.h"
#include "approx/Support/Table.h"

#include <map>

using namespace mlir;

namespace approx::net {
namespace {

constexpr int32_t kNoMatrix = -1;

/// Two terms on the union of their edges. Each of its matrices stands for one of each term's.
class Overlay {
public:
  Overlay(TermAttr first, TermAttr second)
      : terms{first, second}, isDiagonal(first.isDiagonal() && second.isDiagonal()) {
    std::map<std::pair<int32_t, int32_t>, Sources> bySites;
    for (const auto [side, term] : llvm::enumerate(terms))
      for (const Edge &edge : term.edgeList())
        bySites.try_emplace({edge.output, edge.input}, Sources{kNoMatrix, kNoMatrix})
            .first->second[side] = edge.matrix;
    std::map<Sources, int32_t> numbered;
    for (const auto &[sites, pair] : bySites) {
      const auto [entry, isNew] = numbered.try_emplace(pair, numbered.size());
      if (isNew)
        sources.push_back(pair);
      edges.push_back({sites.first, sites.second, entry->second});
    }
  }

  /// Visits both terms' weights at each entry of the matrices, in row-major order.
  void forEach(function_ref<void(double, double)> visit) const {
    const std::array tables{Table(terms[0].getMatrices()), Table(terms[1].getMatrices())};
    const std::array isSideDiagonal{terms[0].isDiagonal(), terms[1].isDiagonal()};
    const int64_t rows = isDiagonal ? 1 : terms[0].inputChannels();
    const int64_t columns = terms[0].outputChannels();
    for (const Sources &pair : sources)
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t column = 0; column < columns; ++column) {
          const auto weight = [&](size_t side) {
            if (pair[side] == kNoMatrix || (isSideDiagonal[side] && !isDiagonal && row != column))
              return 0.0;
            return tables[side].at(pair[side], isSideDiagonal[side] ? 0 : row, column);
          };
          visit(weight(0), weight(1));
        }
  }

  /// The term with these entries, in the order of `forEach`.
  TermAttr termWith(ArrayRef<double> entries, double slack) const {
    SmallVector<int64_t> sizes{std::ssize(sources), terms[0].outputChannels()};
    if (!isDiagonal)
      sizes.insert(sizes.begin() + 1, terms[0].inputChannels());
    return makeTerm(edges, makeWeights(terms[0].getContext(), sizes, entries), slack);
  }

private:
  using Sources = std::array<int32_t, 2>;

  std::array<TermAttr, 2> terms;
  bool isDiagonal;
  std::vector<Edge> edges;
  std::vector<Sources> sources;
};

} // namespace

double shareLeft(TermAttr first, double sign, TermAttr second) {
  double left = 0;
  double both = 0;
  Overlay(first, second).forEach([&](double a, double b) {
    left += std::abs(a + sign * b);
    both += std::abs(a) + std::abs(b);
  });
  return both == 0 ? 0 : left / both;
}

// Slack is a share of the stored weight, so a sum that cancels cannot hold its parts' errors. A
// second term carries them: its weights are so many times the errors, and the first has that less.
SmallVector<TermAttr> sumOf(TermAttr first, double sign, TermAttr second) {
  constexpr double kCarrier = 64;
  constexpr double kLeastError = 0x1p-100; // It keeps the weights in the range of f32.
  const std::array slacks{first.relativeError(), second.relativeError()};
  const bool hasSlack = slacks[0] + slacks[1] > 0;
  const Overlay overlay(first, second);
  std::vector<double> sums;
  std::vector<double> carriers;
  bool rounds = false;
  overlay.forEach([&](double a, double b) {
    double sum = a + sign * b;
    const double lost = additionError(a, sign * b);
    if (hasSlack) {
      const double error = addUp(
          addUp(multiplyUp(slacks[0], std::abs(a)), multiplyUp(slacks[1], std::abs(b))), lost);
      const double carrier = error == 0 ? 0 : kCarrier * std::max(error, kLeastError);
      carriers.push_back(carrier);
      rounds |= additionError(sum, -carrier) != 0;
      sum -= carrier;
    } else {
      rounds |= lost != 0;
    }
    sums.push_back(sum);
  });
  SmallVector<TermAttr> terms;
  const auto add = [&](ArrayRef<double> entries, double slack) {
    if (llvm::any_of(entries, [](double entry) { return entry != 0; }))
      terms.push_back(overlay.termWith(entries, slack));
  };
  add(sums, rounds ? kUnitRoundoff : 0);
  add(carriers, 1 / kCarrier);
  return terms;
}

} // namespace approx::net
