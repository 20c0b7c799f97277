// The programs that bound Jacobians: a sweep of the network for its slopes, and a sweep of each of
// its derivatives.
#include "Derivatives.h"
#include "Sweep.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

void write(ImplicitLocOpBuilder &builder, Value box, int64_t place) {
  abstract::OutputOp::create(
      builder, box, unchangedOrder(builder.getContext(), abstract::gridOf(box).neurons()), place);
}

void addSlopes(const Network &network, const SlopeLayout &slopes) {
  ImplicitLocOpBuilder builder = addRegionProgram(network, "slopes", 0, slopes.size);
  const Sweep sweep(builder, network, Method::Crown, builder.getF64Type());
  for (auto [layer, place] : slopes.places) {
    const Value box = sweep.boxOf(layer.getInput());
    write(builder, abstract::SlopesOp::create(builder, box.getType(), box, layer.getFunction()),
          place);
  }
}

void addProduct(const Network &derivative, StringRef name, int64_t slopes) {
  const Method method = name == kTangent || name == kCotangent ? Method::Crown : Method::Ibp;
  const int64_t results = boundsResults(derivative, method);
  ImplicitLocOpBuilder builder =
      addRegionProgram(derivative, name, slopes, results + (derivative.summary ? 2 : 0));
  Sweep sweep(builder, derivative, method, builder.getF64Type());
  sweep.writeOutputs();
  if (derivative.summary)
    write(builder, sweep.boundSummary(), results);
}

} // namespace

void addJacobian(const Network &network) {
  const SlopeLayout slopes(network);
  addSlopes(network, slopes);
  for (const StringRef name : kDerivatives)
    if (const func::FuncOp function = findDerivative(network, name))
      if (const std::optional<Network> derivative = Network::of(function))
        addProduct(*derivative, name, slopes.size);
}

} // namespace approx
