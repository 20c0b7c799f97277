#include "Sizes.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::importer {

Sizes sizesIn(ElementsAttr table, Shape shape) {
  Sizes sizes(shape.neurons());
  if (!table)
    return sizes;
  const Table numbers(table);
  for (auto [neuron, size] : llvm::enumerate(sizes))
    size = std::abs(numbers[static_cast<int64_t>(neuron) % numbers.size()]);
  return sizes;
}

Sizes sumsOf(net::TermAttr term, Shape output, function_ref<double(double)> measure,
             ArrayRef<double> factors) {
  const Table weights(term.getMatrices());
  const bool isDiagonal = term.isDiagonal();
  const int64_t inputs = term.inputChannels();
  std::vector<Sizes> images(term.getMatrices().getShapedType().getDimSize(0));
  Sizes sums(output.neurons());
  for (const net::Edge &edge : term.edgeList()) {
    Sizes &image = images[edge.matrix];
    if (image.empty() || !factors.empty()) {
      image.assign(output.channels, 0);
      for (int64_t row = 0; row < (isDiagonal ? 1 : inputs); ++row)
        for (int64_t column = 0; column < output.channels; ++column)
          image[column] +=
              measure(std::abs(weights.at(edge.matrix, row, column))) *
              (factors.empty() ? 1 : factors[edge.input * inputs + (isDiagonal ? column : row)]);
    }
    for (auto [channel, part] : llvm::enumerate(image))
      sums[edge.output * output.channels + channel] += part;
  }
  return sums;
}

void addTo(Sizes &sums, const Sizes &more, double factor) {
  for (auto [sum, part] : llvm::zip(sums, more))
    sum += factor * part;
}

} // namespace approx::importer
