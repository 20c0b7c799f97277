#include "Gain.h"

#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

/// At least the real result of a computation with positive numbers and so many roundings.
double above(double computed, int64_t roundings) {
  return roundedUp(computed * (1 + sumError(roundings + 2)));
}

/// A layer's matrix may be too large to copy.
struct Matrix {
  int64_t rows;
  int64_t columns;
  std::function<double(int64_t, int64_t)> at;

  void forEach(function_ref<void(double)> visit) const {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        visit(at(row, column));
  }

  /// The smaller of the two products of `scale` times this with its transpose.
  Matrix gram(double scale) const {
    const bool isWide = rows < columns;
    const int64_t size = std::min(rows, columns);
    std::vector<double> sums(size * size);
    std::vector<double> line(size);
    for (int64_t k = 0; k < std::max(rows, columns); ++k) {
      for (int64_t i = 0; i < size; ++i)
        line[i] = scale * (isWide ? at(i, k) : at(k, i));
      for (int64_t i = 0; i < size; ++i)
        for (int64_t j = 0; j <= i; ++j)
          sums[i * size + j] += line[i] * line[j];
    }
    return {size, size, [size, sums = std::move(sums)](int64_t i, int64_t j) {
              return sums[std::max(i, j) * size + std::min(i, j)];
            }};
  }
};

/// The Frobenius norm is at least the spectral one, and each squaring brings the two closer. It
/// spends about `work` multiply-adds at most.
double spectralNormUp(const Matrix &matrix, int squarings, int64_t work) {
  double largest = std::numeric_limits<double>::min();
  matrix.forEach([&](double entry) { largest = std::max(largest, std::abs(entry)); });
  // With the largest entry about 1, nothing overflows and underflow loses less than a rounding.
  const int exponent = std::ilogb(largest);
  const double scale = std::ldexp(1, -exponent);
  double squares = 0;
  matrix.forEach([&](double entry) { squares += (entry * scale) * (entry * scale); });
  const int64_t count = matrix.rows * matrix.columns;
  squares = above(squares, count + 2);
  work -= count * std::min(matrix.rows, matrix.columns) / 2;
  if (squarings > 0 && work >= 0)
    squares = spectralNormUp(matrix.gram(scale), squarings - 1, work) +
              sumError(std::max(matrix.rows, matrix.columns) + 2) * squares;
  return roundedUp(std::ldexp(above(std::sqrt(squares), 4), exponent));
}

/// The largest sum of the weights' sizes that leads into one neuron.
double largestSum(net::TermAttr term) {
  const Table weights(term.getMatrices());
  const int64_t channels = term.outputChannels();
  const int64_t rows = term.isDiagonal() ? 1 : term.inputChannels();
  std::vector<double> ofMatrices(weights.size() / rows);
  for (int64_t matrix = 0; matrix < std::ssize(ofMatrices) / channels; ++matrix)
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t channel = 0; channel < channels; ++channel)
        ofMatrices[matrix * channels + channel] += std::abs(weights.at(matrix, row, channel));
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
  const int64_t rows = term.inputChannels();
  const int64_t columns = term.outputChannels();
  const Matrix stack{weights.size() / columns, columns, [&](int64_t row, int64_t column) {
                       return weights.at(row / rows, row % rows, column);
                     }};
  std::vector<int64_t> copies(stack.rows / rows);
  DenseMap<std::pair<int32_t, int32_t>, int64_t> uses;
  for (const net::Edge &edge : term.edgeList())
    copies[edge.matrix] = std::max(copies[edge.matrix], ++uses[{edge.output, edge.matrix}]);
  const auto overlap = static_cast<double>(fanOutOf(term) * *llvm::max_element(copies));
  return above(std::sqrt(overlap) * spectralNormUp(stack, kSquarings, kMostWork), 2);
}

double findGain(net::TermAttr term) {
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

} // namespace

ElementsAttr gainOf(net::TermAttr term) {
  MLIRContext *context = term.getContext();
  if (!weights::isKnown(term.getMatrices()))
    return weights::GainAttr::get(context, net::valueType(context, {1, 1}), term);
  return makeTable(context, {1, 1}, std::vector{findGain(term)});
}

} // namespace approx
