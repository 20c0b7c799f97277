// In any order, a sum is the real one with each term off by a factor within (1 +- u)^depth. That is
// what a term's slack says. An engine may *fuse* the next op into a sum, such as a bias, a scale or
// a residual, so the terms of both get the depth of the whole.
#include "Summation.h"

#include "Refusal.h"
#include "approx/Dialect/Net/Net.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

#include <mlir/IR/Builders.h>

using namespace mlir;

namespace approx::importer {
namespace {

constexpr StringLiteral kNode = "net.node";
constexpr StringLiteral kFormat = "net.format";
constexpr StringLiteral kConstants = "net.constants";
constexpr StringLiteral kSizes = "net.sizes";

/// A sum of n products has n roundings. With weights other than 1 or -1 it has one more, for a mean's
/// divisor. A scale has so many more, which make that of a batch normalisation.
constexpr double kRoundingsOfScale = 6;

/// Covers this file's own rounding.
constexpr double kUp = 1 + 0x1p-20;

/// Lower than what overflows most networks in float32, so that other weights give the same code.
constexpr double kUsualCeiling = 0x1p65 * kUp * kUp;

using Numbers = std::vector<double>;

int64_t numberOn(Operation *op, StringRef name) {
  const auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? attribute.getInt() : -1;
}

std::optional<ElementType> typeOf(Operation *op) {
  const int64_t format = numberOn(op, kFormat);
  return format < 0 ? std::nullopt
                    : std::optional(ElementType::ofFormat(llvm::APFloat::Semantics(format)));
}

/// One number for each neuron. The table may be null, or have one row for all sites.
Numbers sizesIn(Attribute table, Shape shape) {
  Numbers sizes(shape.neurons());
  if (!table)
    return sizes;
  const Table numbers(cast<ElementsAttr>(table));
  for (auto [neuron, size] : llvm::enumerate(sizes))
    size = std::abs(numbers[static_cast<int64_t>(neuron) % numbers.size()]);
  return sizes;
}

/// For each output, the sum of `measure(|weight|)`, each times its input's factor if there are any.
Numbers sumsOf(net::TermAttr term, Shape output, function_ref<double(double)> measure,
               ArrayRef<double> factors = {}) {
  const Table weights(term.getMatrices());
  const bool isDiagonal = term.isDiagonal();
  const int64_t inputs = term.inputChannels();
  std::vector<Numbers> images(term.getMatrices().getShapedType().getDimSize(0));
  Numbers sums(output.neurons());
  for (const net::Edge &edge : term.edgeList()) {
    Numbers &image = images[edge.matrix];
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

double largestOf(const Numbers &numbers) { return *llvm::max_element(numbers); }
double itself(double weight) { return weight; }
double unlessZero(double weight) { return weight != 0; }

void addTo(Numbers &sums, const Numbers &more, double factor) {
  for (auto [sum, part] : llvm::zip(sums, more))
    sum += factor * part;
}

/// What is known of a value, as the next op's sum would continue it.
struct Sum {
  double terms = 1;
  double scalings = 0; ///< Roundings beyond one for each term.
  int factors = 0;     ///< Weights other than 1 or -1 that an engine may fold into one.
  double depth = 0; ///< Of the longest sum that it may be fused into.
  int64_t node = -1;
  bool isOpen = false; ///< Whether it is a rounded sum, or moves the neurons of one.
  double unit = 0;     ///< If positive, its slack covers any rounding of that unit in a fused sum.
  double least = 1;    ///< The smallest product of those.
  /// If it is a scale and shift of one value, as before a first layer, the sizes of its shifts.
  Numbers shifts{};
  // Its size is at most gain * limit + offset, if no value before its linear ops exceeds the limit.
  double gain = 1;
  double offset = 0;
};

/// How a linear op reads one input.
struct Link {
  bool isFused;
  bool isCovered; ///< Whether the input's own slack serves for this term.
};

class Summation {
public:
  double run(Block &block) {
    for (Operation &op : block)
      if (const std::optional<ElementType> type = typeOf(&op))
        ceiling =
            std::min(ceiling, 2 * kUp * kUp * std::exp2(std::ceil(std::log2(type->largest())) / 2));
    for (Operation &op : block)
      count(&op);
    for (Operation &op : llvm::reverse(block))
      passDepthBack(&op);
    for (Operation &op : block.without_terminator()) {
      addErrors(&op);
      for (const StringRef mark : {kNode, kFormat, kConstants, kSizes})
        op.removeAttr(mark);
    }
    limit = std::min(limit, flushesWeights ? ceiling : std::max(ceiling, kUsualCeiling));
    // A region's box and its ball may each have this size. A power of two survives retraining.
    return std::exp2(std::floor(std::log2(limit / (2 * kUp))));
  }

private:
  static bool isReadOnce(Value value) {
    auto reorder = value.getDefiningOp<net::ReorderOp>();
    return value.hasOneUse() && (!reorder || isReadOnce(reorder.getInput()));
  }

  void count(Operation *op) {
    if (auto linear = dyn_cast<net::LinearOp>(op))
      return count(linear);
    if (auto reorder = dyn_cast<net::ReorderOp>(op)) {
      Sum &sum = sums[reorder] = sums[reorder.getInput()];
      const Table order(reorder.getOrder());
      for (auto [neuron, shift] : llvm::enumerate(sum.shifts))
        shift = sums[reorder.getInput()].shifts[static_cast<size_t>(order[neuron])];
    } else if (const std::optional<ElementType> type = typeOf(op)) {
      const int64_t run = cast<net::ProductOp>(op).getLeft().getShapedType().getDimSize(1);
      sums[op->getResult(0)] = {.terms = static_cast<double>(run),
                                .node = numberOn(op, kNode),
                                .isOpen = true,
                                .unit = type->unit()};
    }
  }

  void count(net::LinearOp op) {
    const std::optional<ElementType> type = typeOf(op);
    const Shape shape = net::shapeOf(op);
    Sum sum{.terms = type ? static_cast<double>(numberOn(op, kConstants)) : 0,
            .node = numberOn(op, kNode),
            .isOpen = type.has_value(),
            .unit =
                type ? type->unit() : static_cast<double>(!op.getBias() && !op.getBiasRadius())};
    for (auto [input, term] :
         llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>())) {
      const Sum &before = sums[input];
      double least = kInfinity;
      bool scales = term.relativeError() > 0;
      const double fanIn = largestOf(sumsOf(term, shape, [&](double weight) {
        least = weight == 0 ? least : std::min(least, weight);
        scales |= weight != 0 && weight != 1;
        return unlessZero(weight);
      }));
      const bool isOneToOne =
          before.isOpen && fanIn <= 1 && isReadOnce(input) &&
          largestOf(sumsOf(term.transposed(), net::shapeOf(input), unlessZero)) <= 1;
      const bool isFused =
          isOneToOne || (before.isOpen && fanIn <= 1 && sum.node >= 0 && before.node == sum.node);
      links[op].push_back({isFused, isOneToOne && type && before.unit >= type->unit()});
      const bool mayFold = isFused || !before.shifts.empty();
      sum.terms += isFused ? before.terms : fanIn;
      const bool isFactor = type && scales;
      const double own = fanIn > 1 ? 1 : kRoundingsOfScale;
      sum.scalings = std::max(sum.scalings, (mayFold ? before.scalings : 0) + (isFactor ? own : 0));
      sum.factors = std::max(sum.factors, (mayFold ? before.factors : 0) + (isFactor ? 1 : 0));
      sum.least = std::min(sum.least, (mayFold ? before.least : 1) * least);
      sum.isOpen |= isFused;
      if (!type)
        sum.unit = isOneToOne ? std::min(sum.unit, before.unit) : 0;
      if (op.getInputs().size() == 1 && fanIn <= 1 && (!before.isOpen || !before.shifts.empty())) {
        sum.shifts = sizesIn(op->getAttr(kSizes), shape);
        if (!before.shifts.empty())
          addTo(sum.shifts, sumsOf(term, shape, itself, before.shifts), 1);
      }
    }
    sums[op] = std::move(sum);
  }

  void passDepthBack(Operation *op) {
    if (op->getNumResults() == 0)
      return;
    Sum &sum = sums[op->getResult(0)];
    if (typeOf(op))
      sum.depth = std::max(sum.depth, sum.terms + sum.scalings);
    for (auto [index, input] : llvm::enumerate(op->getOperands()))
      if (isa<net::ReorderOp>(op) || (isa<net::LinearOp>(op) && links[op][index].isFused))
        sums[input].depth = std::max(sums[input].depth, sum.depth);
  }

  static double shareOf(Operation *op, ElementType type, double depth) {
    const double share = std::expm1(depth * type.unit()) * kUp;
    if (!(share < 1))
      refuse("A sum of node {0} may be rounded {1:F0} times in {2}, so its error has no useful "
             "bound.\nExport that node in a wider type.",
             quote(nameOf(op)), depth, type.name());
    return share;
  }

  static StringRef nameOf(Operation *op) {
    const auto name = op->getLoc()->findInstanceOf<NameLoc>();
    return name ? name.getName().getValue() : "";
  }

  void addErrors(Operation *op) {
    Sum &sum = sums[op->getResult(0)];
    const std::optional<ElementType> type = typeOf(op);
    const double share = type ? shareOf(op, *type, sum.depth) : 0;
    if (auto linear = dyn_cast<net::LinearOp>(op)) {
      if (type)
        addErrors(linear, *type, share);
      measure(linear);
    } else if (isa<net::ReorderOp>(op)) {
      sum.gain = sums[op->getOperand(0)].gain;
      sum.offset = sums[op->getOperand(0)].offset;
    } else if (type) {
      cast<net::ProductOp>(op).setSlack(llvm::APFloat(share));
      sum.gain = sum.terms * (1 + share);
    }
    if (!type)
      return;
    limit = std::min(limit, (type->largest() / kUp - sum.offset) / (sum.gain * kUp));
    if (!(limit >= 4))
      refuse("A sum of node {0} may overflow {1} even from values of size 1.\nUse smaller "
             "constants, such as -1e4 for a mask, or a wider type.",
             quote(nameOf(op)), type->name());
  }

  void addErrors(net::LinearOp op, ElementType type, double share) {
    const Sum &sum = sums[op];
    const Shape shape = net::shapeOf(op);
    const double leastNormal = type.leastNormal();
    Numbers radii = sizesIn(op.getBiasRadiusAttr(), shape);
    addTo(radii, radii, share);
    addTo(radii, sizesIn(op->getAttr(kSizes), shape), share);
    // Each product and each partial sum may be flushed to zero.
    double floor = 2 * leastNormal * (sum.terms + sum.scalings) * (1 + share);
    SmallVector<Attribute> terms;
    for (auto [input, term, link] :
         llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>(), links[op])) {
      const Sum &before = sums[input];
      const double size = before.gain * ceiling + before.offset;
      // So may a subnormal weight, and one that folding makes.
      if (sum.least < leastNormal) {
        const auto ifSubnormal = [&](double weight) { return weight < leastNormal ? weight : 0; };
        addTo(radii, sumsOf(term, shape, ifSubnormal), size * (1 + term.relativeError()));
        floor += sum.factors > 1 ? leastNormal * sum.terms * ceiling : 0;
        flushesWeights = true;
      }
      // Folded into this layer, W (s x + shift) has the terms W s x and W shift.
      if (sum.shifts.empty() && !link.isFused && !before.shifts.empty() &&
          largestOf(before.shifts) > 0)
        addTo(radii, sumsOf(term, shape, itself, before.shifts),
              2 * share * (1 + term.relativeError()));
      const double own = link.isCovered ? 0 : share;
      terms.push_back(net::makeTerm(term.edgeList(), term.getMatrices(),
                                    (own + term.relativeError() * (1 + own)) * kUp));
    }
    for (double &radius : radii)
      radius = (radius + floor) * kUp;
    op.setTermsAttr(ArrayAttr::get(op.getContext(), terms));
    op.setBiasRadiusAttr(makeTable(op.getContext(), {shape.sites, shape.channels}, radii));
  }

  void measure(net::LinearOp op) {
    const Shape shape = net::shapeOf(op);
    Numbers gains(shape.neurons());
    Numbers offsets = sizesIn(op->hasAttr(kSizes) ? op->getAttr(kSizes) : op.getBiasAttr(), shape);
    addTo(offsets, sizesIn(op.getBiasRadiusAttr(), shape), 1);
    for (auto [input, term] :
         llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>())) {
      const Numbers weights = sumsOf(term, shape, itself);
      addTo(gains, weights, sums[input].gain * (1 + term.relativeError()));
      addTo(offsets, weights, sums[input].offset * (1 + term.relativeError()));
    }
    sums[op].gain = largestOf(gains);
    sums[op].offset = largestOf(offsets);
  }

  struct ByAddress {
    bool operator()(Value a, Value b) const { return std::less()(a.getImpl(), b.getImpl()); }
  };

  std::map<Value, Sum, ByAddress> sums; ///< References into it stay valid.
  DenseMap<Operation *, SmallVector<Link>> links;
  /// Twice the root of the narrowest type's range. A flushed weight costs itself times this.
  double ceiling = kInfinity;
  bool flushesWeights = false;
  double limit = kInfinity;
};

} // namespace

void markNode(Operation *op, int64_t node) {
  op->setAttr(kNode, Builder(op).getI64IntegerAttr(node));
}

void markRounded(Operation *op, ElementType type, int64_t constants, ElementsAttr sizes) {
  Builder builder(op);
  op->setAttr(kFormat, builder.getI64IntegerAttr(type.format));
  op->setAttr(kConstants, builder.getI64IntegerAttr(constants));
  if (sizes)
    op->setAttr(kSizes, sizes);
  // No later node may take it for an exact line.
  if (auto linear = dyn_cast<net::LinearOp>(op); linear && !linear.getBiasRadius()) {
    const int64_t channels = net::shapeOf(linear).channels;
    linear.setBiasRadiusAttr(
        makeTable(op->getContext(), {1, channels}, Numbers(channels, type.leastNormal())));
  }
}

double addErrorsOfSums(func::FuncOp network) { return Summation().run(network.front()); }

} // namespace approx::importer
