#include "Gain.h"

#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

/// At least the real result of a computation with positive numbers and so many roundings.
double above(double computed, int64_t roundings) {
  return roundedUp(computed * (1 + sumError(roundings + 2)));
}

struct Matrix {
  int64_t rows;
  int64_t columns;
  std::vector<double> entries;

  /// The smaller of its two products with its transpose.
  Matrix gram() const {
    const bool isWide = rows < columns;
    const int64_t size = std::min(rows, columns);
    Matrix result{size, size, std::vector<double>(size * size)};
    std::vector<double> line(size);
    for (int64_t k = 0; k < std::max(rows, columns); ++k) {
      for (int64_t i = 0; i < size; ++i)
        line[i] = entries[isWide ? i * columns + k : k * columns + i];
      for (int64_t i = 0; i < size; ++i)
        for (int64_t j = 0; j <= i; ++j)
          result.entries[i * size + j] += line[i] * line[j];
    }
    for (int64_t i = 0; i < size; ++i)
      for (int64_t j = 0; j < i; ++j)
        result.entries[j * size + i] = result.entries[i * size + j];
    return result;
  }
};

/// The Frobenius norm is at least the spectral one, and each squaring brings the two closer. It
/// spends about `work` multiply-adds at most.
double spectralNormUp(Matrix matrix, int squarings, int64_t work) {
  double largest = std::numeric_limits<double>::min();
  for (const double entry : matrix.entries)
    largest = std::max(largest, std::abs(entry));
  // With the largest entry about 1, nothing overflows and underflow loses less than a rounding.
  const int exponent = std::ilogb(largest);
  const double scale = std::ldexp(1, -exponent);
  double squares = 0;
  for (double &entry : matrix.entries) {
    entry *= scale;
    squares += entry * entry;
  }
  const int64_t count = std::ssize(matrix.entries);
  squares = above(squares, count + 2);
  work -= count * std::min(matrix.rows, matrix.columns) / 2;
  if (squarings > 0 && work >= 0)
    squares = spectralNormUp(matrix.gram(), squarings - 1, work) +
              sumError(std::max(matrix.rows, matrix.columns) + 2) * squares;
  return roundedUp(std::ldexp(above(std::sqrt(squares), 4), exponent));
}

/// The largest sum of the weights' sizes that leads into one neuron.
double largestSum(net::TermAttr term) {
  const Table weights(term.getMatrices());
  const int64_t channels = term.outputChannels();
  const int64_t rows = term.isDiagonal() ? 1 : term.inputChannels();
  std::vector<double> ofMatrices(weights.size() / rows);
  for (int64_t row = 0; row < weights.size() / channels; ++row)
    for (int64_t channel = 0; channel < channels; ++channel)
      ofMatrices[row / rows * channels + channel] += std::abs(weights[row * channels + channel]);
  std::vector<double> sums(term.fanIn().size() * channels);
  for (const net::Edge &edge : term.edgeList())
    for (int64_t channel = 0; channel < channels; ++channel)
      sums[edge.output * channels + channel] += ofMatrices[edge.matrix * channels + channel];
  return above(*llvm::max_element(sums), rows + *llvm::max_element(term.fanIn()));
}

int32_t fanOutOf(net::TermAttr term) { return *llvm::max_element(term.transposed().fanIn()); }

/// Each output site applies some of a stack of the matrices to its inputs, and each input site
/// serves `fanOutOf` edges at most.
double gainOfStack(net::TermAttr term) {
  constexpr int kSquarings = 8;
  constexpr int64_t kMostWork = int64_t{1} << 28;
  const Table weights(term.getMatrices());
  const int64_t size = term.inputChannels() * term.outputChannels();
  Matrix stack{0, term.outputChannels(), {}};
  std::vector<int64_t> copies(weights.size() / size);
  DenseMap<std::pair<int32_t, int32_t>, int64_t> uses;
  for (const net::Edge &edge : term.edgeList())
    copies[edge.matrix] = std::max(copies[edge.matrix], ++uses[{edge.output, edge.matrix}]);
  for (int64_t index = 0; index < weights.size(); ++index)
    stack.entries.push_back(weights[index]);
  stack.rows = weights.size() / stack.columns;
  const auto overlap = static_cast<double>(fanOutOf(term) * *llvm::max_element(copies));
  return above(std::sqrt(overlap) * spectralNormUp(std::move(stack), kSquarings, kMostWork), 2);
}

} // namespace

double gainOf(net::TermAttr term) {
  if (term.fanIn().empty())
    return 0;
  const net::TermAttr transposed = term.transposed();
  // This bounds the matrix of the weights' sizes too, and so what their slack can add.
  const double ofSizes = above(std::sqrt(largestSum(term)) * std::sqrt(largestSum(transposed)), 3);
  double gain = ofSizes;
  if (!term.isDiagonal()) {
    const bool prefersTransposed = fanOutOf(transposed) < fanOutOf(term);
    gain = std::min(gain, gainOfStack(prefersTransposed ? transposed : term));
    if (std::min(fanOutOf(term), fanOutOf(transposed)) > 1)
      gain = std::min(gain, gainOfStack(prefersTransposed ? term : transposed));
  }
  return above(gain + term.relativeError() * ofSizes, 2);
}

} // namespace approx
