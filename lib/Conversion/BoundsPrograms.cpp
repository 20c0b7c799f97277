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
    if (!net::hasTerms(layer))
      continue;
    const ArrayAttr terms = net::termsOf(layer);
    // A gather sums in one run.
    const auto order = net::hasPartials(layer) ? kernel::Summing::Running : kernel::Summing::ByEdge;
    if (depthFor(order, terms) > kDeepestSum)
      return false;
    for (const net::TermAttr term : terms.getAsRange<net::TermAttr>())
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
  constexpr int64_t kMostForObjective = 16384;
  const bool servesAllMethods =
      network.output.getDefiningOp<net::LinearOp>() || outputs > kMostForObjective;
  for (const auto &[method, name] : kMethods) {
    if (method == Method::Ibp || (method != Method::IbpObjective && !servesAllMethods))
      continue;
    ImplicitLocOpBuilder builder =
        addProgram(network, "margins." + (method == Method::IbpObjective ? "ibp" : name),
                   regionArguments(network, method).reals({"label"}, outputs),
                   Fields(network).box("output", outputs).box("rivals", outputs));
    Sweep(builder, network, method, builder.getF64Type(), /*forMargins=*/true).writeMargins();
  }
}

SmallVector<Type> precisionsOf(const Network &network) {
  MLIRContext *context = network.function->getContext();
  SmallVector<Type> precisions{Float64Type::get(context)};
  if (suitsFloat32(network))
    precisions.push_back(Float32Type::get(context));
  return precisions;
}

StringRef suffixOf(Type element) { return element.isF32() ? ".f32" : ".f64"; }

void addMethod(const Network &network, Method method, StringRef name, Type element) {
  Fields arguments = regionArguments(network, method);
  Fields results = Fields(network).box("output", network.outputSize());
  if (method != Method::Ibp)
    addObjective(network, arguments, results);
  if (method >= Method::Crown) {
    const int64_t hidden = Places::ofBoxes(network).size;
    arguments.box("known", {Fields::kRows, hidden});
    results.box("hidden", {Fields::kRows, hidden});
  }
  ImplicitLocOpBuilder builder = addProgram(network, name + suffixOf(element), arguments, results);
  Sweep sweep(builder, network, method, element);
  if (method >= Method::Crown)
    sweep.writeHidden();
  sweep.writeOutputs();
}

} // namespace

void addBounds(const Network &network) {
  const SmallVector<Type> precisions = precisionsOf(network);
  for (const auto &[method, name] : kMethods)
    for (const Type element : precisions)
      addMethod(network, method, name, element);
  if (network.outputSize() > APPROX_MANY_OUTPUTS)
    addMargins(network);
}

void addDirections(const Network &network) {
  Fields arguments = regionArguments(network, Method::Zonotope)
                         .integers({"directions"})
                         .reals({"generators"}, {Fields::kRows, network.inputSize()})
                         .reals({"residual"}, network.inputSize());
  Fields results = Fields(network).box("output", network.outputSize());
  addObjective(network, arguments, results);
  ImplicitLocOpBuilder builder = addProgram(network, "directions", arguments, results);
  Sweep(builder, network, Method::Zonotope, builder.getF64Type()).writeOutputs();
}

void addSubproblems(const Network &network) {
  const Fields arguments = Fields(network)
                               .box("input", network.inputSize())
                               .reals({"form"}, network.outputSize())
                               .box("known", Places::ofBoxes(network).size)
                               .integers({"slot"}, Places::ofSlots(network).size)
                               .box("split", Fields::kRows)
                               .reals({"alpha", "beta", "rate"}, Fields::kRows)
                               .reals({"pace", "excess"})
                               .integers({"steps"});
  Fields results =
      Fields(network)
          .box("output", network.outputSize())
          .reals({"bound"})
          .reals({"slopes"}, {Fields::kRows, network.inputSize()})
          .reals({"tuned_alpha", "tuned_beta", "tuned_rate", "point", "cost"}, Fields::kRows);
  if (hasLevels(network.function))
    results.reals({"jump"}, Fields::kRows);
  constexpr int64_t kMostSlotsInF32 = 1 << 24; // A slot is held as one of the program's numbers.
  for (const Type element : precisionsOf(network)) {
    if (element.isF32() && Places::ofSlots(network).size > kMostSlotsInF32)
      continue;
    ImplicitLocOpBuilder builder =
        addProgram(network, "beta-crown" + suffixOf(element), arguments, results);
    builder.getBlock()->getParentOp()->setAttr(kernel::kBatched, builder.getUnitAttr());
    Sweep(builder, network, Method::BetaCrown, element).writeOutputs();
  }
}

} // namespace approx
