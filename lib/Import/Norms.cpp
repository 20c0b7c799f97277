#include "Norms.h"

#include "approx/Dialect/Net/Net.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::importer {
namespace {

constexpr int kDeepest = 16;
/// Covers the rounding of the few operations on weights here.
constexpr double kMargin = 0x1p-40;

double leastOf(ElementsAttr table) {
  return table ? *llvm::min_element(Table(table).toVector<double>()) : 0;
}

double leastBias(net::LinearOp op) {
  const ElementsAttr radius = op.getBiasRadiusAttr();
  return leastOf(op.getBiasAttr()) -
         (radius ? *llvm::max_element(Table(radius).toVector<double>()) : 0);
}

double leastWeight(net::TermAttr term) {
  return leastOf(term.getMatrices()) * std::max(1 - term.relativeError(), 0.0);
}

/// The p of an activation that is |x|^p, or 0.
double powerOfSize(Operation *op) {
  auto activation = dyn_cast<net::ActivationOp>(op);
  const StringRef name = activation ? activation.getFunction().getFunction().getValue() : "";
  if (name == "pow")
    return activation.getFunction().parameters()[0] == 2 ? 2 : 0;
  return name == "square" ? 2 : name == "abs" ? 1 : 0;
}

std::optional<double> floorOf(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  if (!op || depth > kDeepest)
    return std::nullopt;
  if (isa<net::ReorderOp>(op))
    return floorOf(op->getOperand(0), depth + 1);
  // Only an odd power can be negative.
  if (auto power = dyn_cast<net::ActivationOp>(op);
      power && power.getFunction().getFunction() == "pow" &&
      (std::abs(std::fmod(power.getFunction().parameters()[0], 2)) != 1 ||
       floorOf(power.getInput(), depth + 1)))
    return 0;
  auto linear = dyn_cast<net::LinearOp>(op);
  if (!linear)
    return powerOfSize(op) > 0 ? std::optional(0.0) : std::nullopt;
  const int next = depth + 2 * static_cast<int>(linear.getInputs().size());
  for (auto [input, term] : llvm::zip(linear.getInputs(), linear.getTerms()))
    if (!floorOf(input, next) || leastWeight(cast<net::TermAttr>(term)) < 0 ||
        cast<net::TermAttr>(term).relativeError() >= 1)
      return std::nullopt;
  const double least = leastBias(linear) * (1 - kMargin);
  return least >= 0 ? std::optional(least) : std::nullopt;
}

/// The pairs of an input neuron and an output neuron that an op with one operand joins.
std::vector<std::pair<int32_t, int32_t>> linksOf(Operation *op) {
  std::vector<std::pair<int32_t, int32_t>> links;
  const auto channels = static_cast<int32_t>(net::shapeOf(op->getResult(0)).channels);
  if (auto linear = dyn_cast<net::LinearOp>(op)) {
    for (const net::Edge &edge : cast<net::TermAttr>(linear.getTerms()[0]).edgeList())
      for (int32_t channel = 0; channel < channels; ++channel)
        links.emplace_back(edge.input * channels + channel, edge.output * channels + channel);
    return links;
  }
  auto reorder = dyn_cast<net::ReorderOp>(op);
  for (const int32_t from : reorder ? Table(reorder.getOrder()).toVector<int32_t>()
                                    : countingUp(net::shapeOf(op->getResult(0)).neurons()))
    links.emplace_back(from, links.size());
  return links;
}

/// Moves each of `neurons` through the op, forward or back. Fails unless each has one way to go.
bool follow(Operation *op, bool isForward, Indices &neurons) {
  constexpr int32_t kNone = -1;
  constexpr int32_t kSeveral = -2;
  Indices next(net::shapeOf(isForward ? op->getOperand(0) : op->getResult(0)).neurons(), kNone);
  for (auto [from, to] : linksOf(op)) {
    if (!isForward)
      std::swap(from, to);
    next[from] = next[from] == kNone ? to : kSeveral;
  }
  if (llvm::any_of(neurons, [&](int32_t neuron) { return next[neuron] < 0; }))
    return false;
  for (int32_t &neuron : neurons)
    neuron = next[neuron];
  return true;
}

/// The ops from a size to `value`, in order, if each has one operand and only sums channel by
/// channel.
SmallVector<Operation *> chainFromSize(Value value) {
  SmallVector<Operation *> chain;
  for (Operation *op = value.getDefiningOp(); op && chain.size() < kDeepest;
       op = op->getOperand(0).getDefiningOp()) {
    auto linear = dyn_cast<net::LinearOp>(op);
    if (op->getNumOperands() != 1 || isa<net::LogSumExpOp>(op) ||
        (linear && !cast<net::TermAttr>(linear.getTerms()[0]).isDiagonal()))
      break;
    chain.insert(chain.begin(), op);
    if (powerOfSize(op) > 0)
      return chain;
  }
  return {};
}

/// A value that is at least scale |x|^power, or with a negative power at most that.
struct Comparison {
  double scale = 1;
  double power;

  bool passThrough(Operation *op) {
    if (auto linear = dyn_cast<net::LinearOp>(op)) {
      const auto term = cast<net::TermAttr>(linear.getTerms()[0]);
      if (power < 0) // Only a broadcast may follow the division.
        return !linear.getBias() && !linear.getBiasRadius() && leastWeight(term) == 1 &&
               llvm::all_equal(Table(term.getMatrices()).toVector<double>()) &&
               term.relativeError() == 0 && *llvm::max_element(term.fanIn()) == 1;
      scale *= leastWeight(term);
      return scale > 0 && leastBias(linear) >= 0;
    }
    auto activation = dyn_cast<net::ActivationOp>(op);
    if (!activation)
      return true;
    const StringRef name = activation.getFunction().getFunction();
    const std::vector<double> given = activation.getFunction().parameters();
    if (power < 0)
      return false;
    if (name == "relu" || (name == "clip" && given[1] == kInfinity))
      return true;
    const double exponent = name == "sqrt"         ? 0.5
                            : name == "reciprocal" ? -1
                            : name == "pow"        ? given[0]
                                                   : 0;
    scale = std::pow(scale, exponent);
    power *= exponent;
    // With these, the powers multiply exactly.
    return llvm::is_contained({0.5, -0.5, -1.0}, exponent) && std::isnormal(scale);
  }
};

} // namespace

std::optional<double> floorOfSizes(Value value) { return floorOf(value, 0); }

std::optional<double> limitOfQuotient(const Tensor &x, const Tensor &factor) {
  const SmallVector<Operation *> chain = chainFromSize(factor.value());
  if (chain.empty() || chain.front()->getOperand(0) != x.value() ||
      broadcastDims(x.dims(), factor.dims()) != x.dims())
    return std::nullopt;
  Comparison comparison{.power = powerOfSize(chain.front())};
  ArrayRef<Operation *> rest = ArrayRef(chain).drop_front();
  if (!llvm::all_of(rest, [&](Operation *op) { return comparison.passThrough(op); }) ||
      comparison.power != -1 || !std::isnormal(comparison.scale))
    return std::nullopt;
  // Each element's own size must be in the sum that it is divided by.
  Indices sums = x.positions();
  while (!rest.empty() && follow(rest.front(), true, sums))
    rest = rest.drop_front();
  Indices divisors = broadcastIndices(factor.dims(), x.dims());
  for (int32_t &divisor : divisors)
    divisor = factor.positions()[divisor];
  if (!llvm::all_of(llvm::reverse(rest),
                    [&](Operation *op) { return follow(op, false, divisors); }) ||
      sums != divisors)
    return std::nullopt;
  return comparison.scale * (1 + kMargin);
}

} // namespace approx::importer
