// In any order, a sum is the real one with each term off by a factor within (1 +- u)^depth. That is
// what a term's slack says. The depth is that of the longest sum that an engine may make of it.
#include "Summation.h"

#include "Engine.h"
#include "Fusion.h"
#include "Marks.h"
#include "Refusal.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::importer {
namespace {

/// Lower than what overflows most networks in float32, so that other weights give the same code.
constexpr double kUsualCeiling = 0x1p65 * kUp * kUp;

/// A size is at most gain * limit + offset, if no value before the linear ops exceeds the limit.
struct Growth {
  double gain = 1;
  double offset = 0;
};

struct Reach {
  Growth result;
  /// Of all that an engine may compute on the way, if it applies the scales first or last.
  Growth peak;
};

StringRef nameOf(Operation *op) {
  const auto name = op->getLoc()->findInstanceOf<NameLoc>();
  return name ? name.getName().getValue() : "";
}

class Summation {
public:
  explicit Summation(Block &block) : block(block), sums(findSums(block)) {
    for (Operation &op : block)
      if (const std::optional<ElementType> type = Marks(&op).type)
        ceiling =
            std::min(ceiling, 2 * kUp * kUp * std::exp2(std::ceil(std::log2(type->largest())) / 2));
  }

  double run() {
    for (Operation &op : block.without_terminator()) {
      addErrors(&op);
      removeMarks(&op);
    }
    limit = std::min(limit, flushesWeights ? ceiling : std::max(ceiling, kUsualCeiling));
    // A region's box and its ball may each have this size. A power of two survives retraining.
    return std::exp2(std::floor(std::log2(limit / (2 * kUp))));
  }

private:
  void addErrors(Operation *op) {
    const Value result = op->getResult(0);
    const std::optional<ElementType> type = Marks(op).type;
    const double longest = type ? sums.at(result).longest : 0;
    const double share = shareOfUnits(longest);
    if (type && !(share < 1))
      refuse(
          "Node {0} is part of a sum that may be rounded {1:F0} times in {2}, so its error has no "
          "useful bound.\nExport that sum in a wider type.",
          quote(nameOf(op)), longest / type->unit(), type->name());
    Reach reach;
    if (auto linear = dyn_cast<net::LinearOp>(op)) {
      if (type)
        addErrors(linear, *type, share);
      reach = {growthOf(linear, /*isPeak=*/false), growthOf(linear, /*isPeak=*/true)};
    } else if (isa<net::ReorderOp>(op)) {
      reach = reaches.lookup(op->getOperand(0));
    } else if (type) {
      cast<net::ProductOp>(op).setSlack(llvm::APFloat(share));
      reach.result.gain = sums.at(result).error / type->unit() * (1 + share);
      reach.peak.gain = reach.result.gain / sums.at(result).folding.least;
    }
    reaches[result] = reach;
    if (!type)
      return;
    limit = std::min(limit, (type->largest() / kUp - reach.peak.offset) / (reach.peak.gain * kUp));
    if (!(limit >= 4))
      refuse("A sum of node {0} may overflow {1} even from values of size 1.\nUse smaller "
             "constants, such as -1e4 for a mask, or a wider type.",
             quote(nameOf(op)), type->name());
  }

  void addErrors(net::LinearOp op, ElementType type, double share) {
    const Sum &sum = sums.at(op);
    const Shape shape = net::shapeOf(op);
    const double leastNormal = type.leastNormal();
    Sizes radii = sizesIn(op.getBiasRadiusAttr(), shape);
    addTo(radii, radii, share);
    addTo(radii, sizesIn(Marks(op).sizes, shape), share);
    // What is flushed before the last of several factors grows with it.
    const bool folds = sum.folding.factors > 1;
    double floor = sum.flushed * (folds ? growthOf(op, /*isPeak=*/true).gain : 1);
    // A subnormal weight may be flushed too, and so may one that folding makes.
    const bool hasSubnormals = sum.folding.least < leastNormal;
    flushesWeights |= hasSubnormals;
    floor += hasSubnormals && folds ? sum.flushed / 2 * ceiling : 0;
    SmallVector<Attribute> terms;
    for (auto [input, term, link] :
         llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>(), sum.links)) {
      const double inflation = 1 + term.relativeError();
      const auto [gain, offset] = reaches.lookup(input).result;
      const auto ifSubnormal = [&](double weight) { return weight < leastNormal ? weight : 0; };
      if (hasSubnormals)
        addTo(radii, sumsOf(term, shape, ifSubnormal), (gain * ceiling + offset) * inflation);
      // Folded into this layer, W (s x + shift) has the terms W s x and W shift.
      if (link.isFolded && largestOf(sums.at(input).shifts) > 0)
        addTo(radii, sumsOf(term, shape, itself, sums.at(input).shifts), 2 * share * inflation);
      const double slack = (link.isCovered ? 0 : share) * inflation + term.relativeError();
      terms.push_back(net::makeTerm(term.edgeList(), term.getMatrices(), slack * kUp));
    }
    for (double &radius : radii)
      radius = (radius + floor * (1 + share)) * kUp;
    op.setTermsAttr(ArrayAttr::get(op.getContext(), terms));
    op.setBiasRadiusAttr(makeTable(op.getContext(), {shape.sites, shape.channels}, radii));
  }

  /// On the way to the peak no weights make anything smaller. A diagonal term may be a scale or a
  /// mean.
  Growth growthOf(net::LinearOp op, bool isPeak) const {
    const Shape shape = net::shapeOf(op);
    const ElementsAttr constants = Marks(op).sizes;
    Sizes gains(shape.neurons());
    Sizes offsets = sizesIn(constants ? constants : op.getBiasAttr(), shape);
    addTo(offsets, sizesIn(op.getBiasRadiusAttr(), shape), 1);
    double least = 0;
    for (auto [input, term, link] :
         llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>(), sums.at(op).links)) {
      const Reach reach = reaches.lookup(input);
      const Growth before = isPeak && (link.isFused || link.isFolded) ? reach.peak : reach.result;
      const double smallest = isPeak && term.isDiagonal() && term.relativeError() < 1 ? 1 : 0;
      const Sizes weights = sumsOf(
          term, shape, [&](double weight) { return weight == 0 ? 0 : std::max(weight, smallest); });
      addTo(gains, weights, before.gain * (1 + term.relativeError()));
      addTo(offsets, weights, before.offset * (1 + term.relativeError()));
      least = std::max(least, isPeak ? before.gain : 0);
    }
    return {std::max(largestOf(gains), least), largestOf(offsets)};
  }

  Block &block;
  const DenseMap<Value, Sum> sums;
  DenseMap<Value, Reach> reaches;
  /// Twice the root of the narrowest type's range. A flushed weight costs itself times this.
  double ceiling = kInfinity;
  bool flushesWeights = false;
  double limit = kInfinity;
};

} // namespace

double addErrorsOfSums(func::FuncOp network) { return Summation(network.front()).run(); }

} // namespace approx::importer
