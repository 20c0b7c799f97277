// How a matrix product is cut into tiles that fill the registers.
#pragma once

#include "Products.h"
#include "Vectors.h"

namespace approx::cpu {

constexpr int64_t kWordBits = 64;
static_assert(kWordBits == kernel::kSumBlock, "a word of live channels is one block");
constexpr int64_t kTallestTile = 12;
constexpr int64_t kLongestUnrolled = 4;
/// A panel is made wider only while its tiles can still be this tall.
constexpr int64_t kShortestWideTile = 5;

/// Given a word's index, a bit for each of its 64 input channels that may be non-zero.
using LiveChannels = llvm::function_ref<Expr(Expr)>;

/// Some adjacent vectors of the output's channels.
struct Panel {
  Expr first;
  int64_t vectors;
};

/// Builds one product's function, and cuts the product into tiles that fill the registers.
class Schedule : public Emitter {
public:
  Schedule(Code &code, const Product &product, llvm::StringRef name)
      : Emitter(code.module, code.module.getLoc(), name), machine(code.machine), product(product),
        element(product.output.element), lanes(machine.lanes(product.output)),
        stride(machine.stride(product.output)), inputStride(machine.stride(product.input)) {}

  Pointer pointerTo(mlir::Type type) { return {addParameter(ptr), type}; }

  /// Adds the parameter, and returns null unless the function `polls` it.
  Pointer stopFlag(bool polls) {
    const Pointer flag = pointerTo(i32);
    return polls ? flag : Pointer();
  }

  int64_t matrixSize() const { return stride * (product.isDiagonal ? 1 : product.input.channels); }

  /// Calls `body` with the first channel of each of the output's vectors.
  void forEachVector(llvm::function_ref<void(Expr)> body) {
    if (stride > kLongestUnrolled * lanes)
      return loop(index(0), index(stride), lanes, body);
    for (int64_t first = 0; first < stride; first += lanes)
      body(index(first));
  }

  /// How many inputs a tile can have when its panel has this many vectors.
  int64_t tallestTile(int64_t vectors) const {
    const int64_t width = vectors * machine.registersPerVector(product.output);
    // The weights take a panel's worth of registers, and the factor takes one.
    return std::min(kTallestTile, (machine.vectorRegisters - 1 - width) / width);
  }

  int64_t widestPanel(int64_t leastHeight) const {
    const int64_t vectors = stride / lanes;
    int64_t widest = 1;
    while (widest < vectors && tallestTile(widest + 1) >= leastHeight)
      ++widest;
    return llvm::divideCeilSigned(vectors, llvm::divideCeilSigned(vectors, widest));
  }

  /// Panels differ by one vector at most, so that none is too narrow to keep the processor busy.
  void forEachPanel(int64_t widest, llvm::function_ref<void(Panel)> body) {
    const int64_t vectors = stride / lanes;
    const int64_t panels = llvm::divideCeilSigned(vectors, widest);
    const int64_t narrow = vectors / panels;
    const int64_t wider = vectors % panels;
    loop(wider, [&](Expr panel) { body({panel * ((narrow + 1) * lanes), narrow + 1}); });
    loop(panels - wider, [&](Expr panel) {
      body({panel * (narrow * lanes) + wider * (narrow + 1) * lanes, narrow});
    });
  }

  /// Covers the inputs from `begin` to `end` with tiles of each height in turn. The last height
  /// is 1. Any `stop` ends that early.
  void forEachTile(Expr begin, Expr end, llvm::ArrayRef<int64_t> heights,
                   llvm::function_ref<void(Expr, int64_t)> body, Pointer stop = {}) {
    const Variable next = variable(begin);
    for (const int64_t height : heights)
      whileLoop(
          [&] {
            const Expr fits = *next + height <= end;
            return stop ? fits & isRunning(stop) : fits;
          },
          [&] {
            const Expr first = *next;
            next.set(first + height);
            body(first, height);
          });
  }

  /// The channels in which any of `inputs` is not +0. Bits past the site's end mean nothing.
  Expr nonZeroChannels(llvm::ArrayRef<Pointer> inputs, Expr word) {
    const int64_t width = machine.lanes(product.input);
    const mlir::Type bits = builder.getIntegerType(element.getIntOrFloatBitWidth());
    Expr live = index(0);
    for (int64_t first = 0; first < std::min(kWordBits, product.input.channels); first += width) {
      const auto load = [&](Pointer input) {
        return (input + word * kWordBits + first).load(width).bitcast(bits);
      };
      Expr any = load(inputs[0]);
      for (const Pointer input : inputs.drop_front())
        any = any | load(input);
      live = live | (bitsOf(differs(any, 0)) << first);
    }
    return live;
  }

  const Machine &machine;
  const Product &product;
  const mlir::Type element;
  const int64_t lanes;
  const int64_t stride;
  const int64_t inputStride;
};

/// Sums held in registers: one panel of the products of several inputs.
class Tile {
public:
  /// Each input channel has `rowLength` weights in memory, which is usually the output's stride.
  Tile(Schedule &schedule, Panel panel, int64_t height, int64_t rowLength = 0)
      : s(schedule), panel(panel), height(height), rowLength(rowLength > 0 ? rowLength : s.stride) {
    for (int64_t sum = 0; sum < height * panel.vectors; ++sum)
      sums.push_back(s.variable(zeros(s, s.element, s.lanes)));
  }

  /// Adds each input's channels times `matrix`. `absolute`, repeated over the inputs, says which
  /// of them take the matrix's absolute value. `afterBlock` is called after each word of channels.
  void multiply(Pointer matrix, llvm::ArrayRef<Pointer> inputs, llvm::ArrayRef<bool> absolute,
                LiveChannels live, bool streams = false,
                llvm::function_ref<void()> afterBlock = {}) {
    const int64_t channels = s.product.input.channels;
    if (s.product.isDiagonal)
      return add(matrix, absolute,
                 [&](int64_t input, int64_t vector) { return load(inputs[input], vector); });
    const auto addChannel = [&](Expr channel) {
      if (streams)
        fetchNextPanel(matrix + channel * rowLength);
      add(matrix + channel * rowLength, absolute,
          [&](int64_t input, int64_t) { return broadcast(inputs[input][channel], s.lanes); });
    };
    if (s.product.skipsZeros || afterBlock)
      s.loop(llvm::divideCeilSigned(channels, kWordBits), [&](Expr word) {
        const Expr first = word * kWordBits;
        if (s.product.skipsZeros)
          forEachBit(s, live(word) & realChannels(channels, kWordBits, word),
                     [&](Expr bit) { addChannel(first + bit); });
        else
          s.loop(first, min(first + kWordBits, channels), 1, addChannel);
        if (afterBlock)
          afterBlock();
      });
    else if (channels > kLongestUnrolled)
      s.loop(channels, addChannel);
    else
      for (int64_t channel = 0; channel < channels; ++channel)
        addChannel(s.index(channel));
  }

  /// Writes each input's sums to the row of channels at `destination(input)`, or adds them to it.
  void store(bool adding, llvm::function_ref<Pointer(int64_t)> destination) {
    for (int64_t input = 0; input < height; ++input) {
      const Pointer row = destination(input);
      for (int64_t vector = 0; vector < panel.vectors; ++vector) {
        const Expr sum = *sums[input * panel.vectors + vector];
        (row + panel.first + vector * s.lanes).store(adding ? load(row, vector) + sum : sum);
      }
    }
  }

  void clear() {
    for (const Variable &sum : sums)
      sum.set(zeros(s, s.element, s.lanes));
  }

private:
  Expr load(Pointer row, int64_t vector) const {
    return (row + panel.first + vector * s.lanes).load(s.lanes).to(s.element);
  }

  void fetchNextPanel(Pointer weights) const {
    constexpr int64_t kLineBytes = 64;
    const int64_t width = panel.vectors * s.lanes;
    for (int64_t at = 0; at < width; at += kLineBytes / bytesOf(s.product.stored))
      prefetch(weights + panel.first + (width + at));
  }

  void add(Pointer weights, llvm::ArrayRef<bool> absolute,
           llvm::function_ref<Expr(int64_t, int64_t)> factor) {
    Exprs loaded;
    for (int64_t vector = 0; vector < panel.vectors; ++vector)
      loaded.push_back(load(weights, vector));
    // The signed products go first, so that the absolute values can take the weights' registers.
    for (const bool takesAbsolute : {false, true})
      for (int64_t input = 0; input < height; ++input) {
        if (takesAbsolute != absolute[input % absolute.size()])
          continue;
        for (int64_t vector = 0; vector < panel.vectors; ++vector) {
          const Variable &sum = sums[input * panel.vectors + vector];
          sum.set(multiplyAdd(factor(input, vector),
                              takesAbsolute ? abs(loaded[vector]) : loaded[vector], *sum));
        }
      }
  }

  Schedule &s;
  Panel panel;
  int64_t height;
  int64_t rowLength;
  llvm::SmallVector<Variable> sums;
};

/// The function whose name says all that it depends on, built if this is its first use.
inline mlir::LLVM::LLVMFuncOp shared(Code &code, const Product &product, const llvm::Twine &variant,
                                     llvm::function_ref<void(Schedule &)> build) {
  const std::string name = nameOf(product, variant);
  if (auto known = code.functions.lookup<mlir::LLVM::LLVMFuncOp>(name))
    return known;
  Schedule schedule(code, product, name);
  build(schedule);
  return code.keep(schedule.function());
}

inline llvm::SmallVector<int64_t> shrinkingFrom(int64_t tallest) {
  llvm::SmallVector<int64_t> heights{tallest};
  while (heights.back() > 1)
    heights.push_back((heights.back() + 2) / 3);
  return heights;
}

} // namespace approx::cpu
