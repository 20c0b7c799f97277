// The programs that bound a network's outputs over a region.
#include "Sweep.h"

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Support/Table.h"
#include "approx/module.h"

using namespace mlir;

namespace approx {
namespace {

constexpr std::array<std::pair<Method, StringLiteral>, 5> kMethods = {
    {{Method::Ibp, "ibp"},
     {Method::IbpObjective, "ibp-objective"},
     {Method::Zonotope, "zonotope"},
     {Method::Crown, "crown"},
     {Method::AlphaCrown, "alpha-crown"}}};

/// Whether every weight keeps its relative accuracy in f32, and every sum has an error bound.
bool suitsFloat32(const Network &network) {
  constexpr int64_t kDeepestSum = int64_t{1} << 18;
  for (Operation *layer : network.layers) {
    auto linear = dyn_cast<net::LinearOp>(layer);
    if (!linear)
      continue;
    if (depthFor(kernel::Summing::ByEdge, linear.getTerms()) > kDeepestSum)
      return false;
    for (const net::TermAttr term : linear.getTerms().getAsRange<net::TermAttr>())
      if (!fitsFloat32(term.getMatrices()))
        return false;
  }
  return llvm::all_of(backwardDepths(network),
                      [](const auto &entry) { return entry.second <= kDeepestSum; });
}

void addMargins(const Network &network) {
  const int64_t outputs = network.outputSize();
  // After a last activation, a margin is the difference of two boxes. An objective is tighter than
  // that, and is left to do the work for as long as its quadratic cost is bearable.
  constexpr int64_t kMostForObjective = 8 * int64_t{APPROX_MANY_OUTPUTS};
  const bool servesAllMethods =
      network.output.getDefiningOp<net::LinearOp>() || outputs > kMostForObjective;
  for (const auto &[method, name] : kMethods) {
    if (method == Method::Ibp || (method != Method::IbpObjective && !servesAllMethods))
      continue;
    ImplicitLocOpBuilder builder =
        addRegionProgram(network, "margins." + (method == Method::IbpObjective ? "ibp" : name),
                         outputs, 4 * outputs);
    Sweep(builder, network, method, builder.getF64Type(), /*forMargins=*/true).writeMargins();
  }
}

} // namespace

void addBounds(const Network &network) {
  MLIRContext *context = network.function->getContext();
  SmallVector<Type> precisions{Float64Type::get(context)};
  if (suitsFloat32(network))
    precisions.push_back(Float32Type::get(context));
  for (const auto &[method, name] : kMethods)
    for (const Type element : precisions) {
      ImplicitLocOpBuilder builder = addRegionProgram(
          network, name + (element.isF32() ? ".f32" : ".f64"), 0, boundsResults(network, method));
      Sweep(builder, network, method, element).writeOutputs();
    }
  if (network.outputSize() > APPROX_MANY_OUTPUTS)
    addMargins(network);
}

} // namespace approx
