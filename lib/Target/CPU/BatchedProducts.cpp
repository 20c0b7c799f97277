#include "BatchedProducts.h"

#include "Vectors.h"

#include <llvm/Support/FormatVariadic.h>

using namespace mlir;

namespace approx::cpu {
namespace {

constexpr int64_t kWidestTile = 16;
constexpr int64_t kLongestUnrolled = 8;
/// So many independent sums hide the latency of a multiply-add.
constexpr int64_t kSumsInFlight = 8;

class BatchedProduct : public Emitter {
public:
  BatchedProduct(Code &code, const Product &product, const BatchedSum &spec, StringRef name)
      : Emitter(code.module, code.module.getLoc(), name), product(product), spec(spec),
        element(product.output.element), inputs(product.input.channels),
        weightSize(spec.isIndexed ? spec.batch : 1),
        stride(spec.isIndexed ? product.output.channels : code.machine.stride(product.output)),
        edges(addParameter(ptr), i32), firstEdge(addParameter(i64)), edgesEnd(addParameter(i64)),
        matrices(addParameter(ptr), product.stored), totals(addParameter(ptr), element),
        plane(addParameter(ptr), element), lists(addParameter(ptr), i32) {
    const Machine &machine = code.machine;
    const int64_t registers =
        llvm::divideCeilSigned(spec.batch * bytesOf(element), machine.vectorBytes);
    const int64_t widest =
        std::clamp<int64_t>((machine.vectorRegisters - 2) / registers - 1, 1, kWidestTile);
    const int64_t outputs = product.output.channels;
    const int64_t width = llvm::divideCeilSigned(outputs, llvm::divideCeilSigned(outputs, widest));
    loop(outputs / width, [&](Expr tile) { multiply(tile * width, width); });
    if (outputs % width > 0)
      multiply(index(outputs / width * width), outputs % width);
  }

private:
  /// The output channels from `first` on.
  void multiply(Expr first, int64_t width) {
    const bool isUnrolled = !product.isDiagonal && inputs <= kLongestUnrolled;
    const int64_t ways = isUnrolled ? std::clamp<int64_t>(kSumsInFlight / width, 1, inputs) : 1;
    sums.clear();
    for (int64_t sum = 0; sum < ways * width; ++sum)
      sums.push_back(variable(zeros(*this, element, spec.batch)));
    tile = totals + first * spec.batch;
    const bool isRunning = spec.order == kernel::Summing::Running;
    if (!isRunning && !spec.addsToEarlier)
      flush(width, false);
    loop(firstEdge, edgesEnd, 2, [&](Expr edge) {
      const Pointer source = plane + edges[edge] * (inputs * spec.batch);
      const Pointer matrix =
          matrices +
          (edges[edge + 1] * (stride * (product.isDiagonal ? 1 : inputs)) + first) * weightSize;
      const auto addChannel = [&](Expr channel, int64_t way) {
        const Expr input = (source + channel * spec.batch).load(spec.batch);
        for (int64_t output = 0; output < width; ++output)
          add(way * width + output, input,
              matrix + channel * (stride * weightSize) + output * weightSize);
      };
      if (product.isDiagonal)
        for (int64_t output = 0; output < width; ++output)
          add(output, (source + (first + output) * spec.batch).load(spec.batch),
              matrix + output * weightSize);
      else if (isUnrolled)
        for (int64_t channel = 0; channel < inputs; ++channel)
          addChannel(index(channel), channel % ways);
      else
        forEachChannel(edges[edge], width, [&](Expr channel) { addChannel(channel, 0); });
      if (!isRunning)
        flush(width, true);
    });
    if (isRunning)
      flush(width, spec.addsToEarlier);
  }

  void forEachChannel(Expr site, int64_t width, function_ref<void(Expr)> body) {
    const Pointer list = lists + site * (inputs + 1);
    const Expr count = product.skipsZeros ? *list : index(inputs);
    const auto visit = [&](Expr at) { body(product.skipsZeros ? list[at + 1] : at); };
    if (spec.order != kernel::Summing::ByBlock)
      return loop(count, visit);
    loop(index(0), count, kernel::kSumBlock, [&](Expr begin) {
      loop(begin, min(begin + kernel::kSumBlock, count), 1, visit);
      flush(width, true);
    });
  }

  void add(int64_t sum, Expr input, Pointer place) {
    Expr weight = spec.isIndexed ? place.load(spec.batch) : *place;
    weight = (spec.isAbsolute ? abs(weight) : weight).to(element);
    sums[sum].set(
        multiplyAdd(spec.isIndexed ? weight : broadcast(weight, spec.batch), input, *sums[sum]));
  }

  /// Moves the sums from the registers to the tile.
  void flush(int64_t width, bool adding) {
    for (int64_t output = 0; output < width; ++output) {
      Expr total = *sums[output];
      for (int64_t other = output + width; other < std::ssize(sums); other += width)
        total = total + *sums[other];
      const Pointer place = tile + output * spec.batch;
      place.store(adding ? place.load(spec.batch) + total : total);
    }
    for (const Variable &sum : sums)
      sum.set(zeros(*this, element, spec.batch));
  }

  const Product &product;
  const BatchedSum &spec;
  const Type element;
  const int64_t inputs;
  const int64_t weightSize;
  const int64_t stride;
  const Pointer edges;
  const Expr firstEdge;
  const Expr edgesEnd;
  const Pointer matrices;
  const Pointer totals;
  const Pointer plane;
  const Pointer lists;
  SmallVector<Variable> sums;
  Pointer tile;
};

} // namespace

LLVM::LLVMFuncOp batchedProduct(Code &code, const Product &product, const BatchedSum &sum) {
  const std::string name =
      nameOf(product, llvm::formatv("batched{0}{1}{2}{3}", sum.isIndexed ? "_indexed" : "",
                                    sum.isAbsolute ? "_absolute" : "", nameOf(sum.order),
                                    sum.addsToEarlier ? "_adding" : ""));
  if (auto known = code.functions.lookup<LLVM::LLVMFuncOp>(name))
    return known;
  return code.keep(BatchedProduct(code, product, sum, name).function());
}

} // namespace approx::cpu
