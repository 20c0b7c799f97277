#include "Fusion.h"

#include "Marks.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::importer {
namespace {

using Sums = DenseMap<Value, Sum>;

/// A sum of n products has n roundings. With weights other than 1 or -1 it has one more, for a
/// mean's divisor. A scale has so many more, which make that of a batch normalisation.
constexpr double kRoundingsOfScale = 6;

double unlessZero(double weight) { return weight != 0 ? 1 : 0; }

bool isReadOnce(Value value) {
  auto reorder = value.getDefiningOp<net::ReorderOp>();
  return value.hasOneUse() && (!reorder || isReadOnce(reorder.getInput()));
}

Folding followed(Folding first, Folding second) {
  return {first.error + second.error, first.factors + second.factors, first.least * second.least,
          first.most * second.most};
}

Folding worseOf(Folding a, Folding b) {
  return {std::max(a.error, b.error), std::max(a.factors, b.factors), std::min(a.least, b.least),
          std::max(a.most, b.most)};
}

/// The most weights that lead to one neuron, and what they add to a folding.
std::pair<double, Folding> survey(net::TermAttr term, Shape shape, double unit) {
  double least = 1;
  double most = 1;
  bool scales = term.relativeError() > 0;
  const double fanIn = largestOf(sumsOf(term, shape, [&](double weight) {
    least = weight == 0 ? least : std::min(least, weight);
    most = std::max(most, weight);
    scales |= weight != 0 && weight != 1;
    return unlessZero(weight);
  }));
  if (!scales || unit == 0)
    return {fanIn, {}};
  return {fanIn, {(fanIn > 1 ? 1 : kRoundingsOfScale) * unit, 1, least, most}};
}

Sum sumOf(net::LinearOp op, const Sums &sums) {
  const Marks marks(op);
  const Shape shape = net::shapeOf(op);
  const double unit = marks.type ? marks.type->unit() : 0;
  auto terms = static_cast<double>(marks.constants);
  Sum sum{.node = marks.node,
          .unit = unit,
          .isOpen = unit > 0,
          .isCovered = unit > 0 || (!op.getBias() && !op.getBiasRadius())};
  for (auto [input, term] : llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>())) {
    const Sum before = sums.lookup(input);
    const auto [fanIn, own] = survey(term, shape, unit);
    const bool continues = before.isOpen && fanIn <= 1;
    const bool isOneToOne =
        continues && isReadOnce(input) &&
        largestOf(sumsOf(term.transposed(), net::shapeOf(input), unlessZero)) <= 1;
    const bool isFused = isOneToOne || (continues && sum.node >= 0 && before.node == sum.node);
    const Link &link = sum.links.emplace_back(
        Link{isFused, !isFused && !before.shifts.empty(), isOneToOne && before.isCovered});
    terms += isFused && before.unit >= unit ? 0 : fanIn;
    sum.error += isFused ? before.error : 0;
    sum.flushed += isFused ? before.flushed : 0;
    sum.folding = worseOf(sum.folding, followed(isFused ? before.folding : before.scales, own));
    sum.isOpen |= isFused;
    sum.isCovered &= unit > 0 || link.isCovered;
    if (op.getInputs().size() == 1 && fanIn <= 1) {
      sum.shifts = sizesIn(marks.sizes, shape);
      sum.scales = followed(before.scales, own);
      if (!before.shifts.empty())
        addTo(sum.shifts, sumsOf(term, shape, itself, before.shifts), 1);
    }
  }
  sum.error += terms * unit;
  sum.flushed += marks.type ? 2 * (terms + sum.folding.factors + 1) * marks.type->leastNormal() : 0;
  return sum;
}

Sum sumOf(Operation *op, const Sums &sums) {
  if (auto linear = dyn_cast<net::LinearOp>(op))
    return sumOf(linear, sums);
  if (auto reorder = dyn_cast<net::ReorderOp>(op)) {
    const Sum before = sums.lookup(reorder.getInput());
    Sum sum = before;
    const Table order(reorder.getOrder());
    for (auto [neuron, shift] : llvm::enumerate(sum.shifts))
      shift = before.shifts[static_cast<size_t>(order[static_cast<int64_t>(neuron)])];
    sum.links = {{.isFused = true, .isFolded = false, .isCovered = false}};
    return sum;
  }
  const Marks marks(op);
  if (!marks.type)
    return {};
  const auto run =
      static_cast<double>(cast<net::ProductOp>(op).getLeft().getShapedType().getDimSize(1));
  const Folding scales =
      followed(sums.lookup(op->getOperand(0)).scales, sums.lookup(op->getOperand(1)).scales);
  return {.error = run * marks.type->unit(),
          .flushed = 2 * run * marks.type->leastNormal() * scales.most,
          .folding = scales,
          .node = marks.node,
          .unit = marks.type->unit(),
          .isOpen = true,
          .isCovered = true};
}

} // namespace

DenseMap<Value, Sum> findSums(Block &block) {
  Sums sums;
  for (Operation &op : block.without_terminator()) {
    Sum sum = sumOf(&op, sums);
    sums[op.getResult(0)] = std::move(sum);
  }
  for (Operation &op : llvm::reverse(block.without_terminator())) {
    Sum &sum = sums.at(op.getResult(0));
    if (sum.unit > 0)
      sum.longest = std::max(sum.longest, sum.error + sum.folding.error);
    for (auto [input, link] : llvm::zip(op.getOperands(), sum.links))
      if (const auto before = sums.find(input); link.isFused && before != sums.end())
        before->second.longest = std::max(before->second.longest, sum.longest);
  }
  return sums;
}

} // namespace approx::importer
