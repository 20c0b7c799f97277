#include "Programs.h"

#include "approx/Dialect/Kernel/Kernel.h"

using namespace mlir;

namespace approx {

ImplicitLocOpBuilder addProgram(const Network &network, const Twine &name, int64_t arguments,
                                int64_t results) {
  ImplicitLocOpBuilder builder(network.function->getLoc(), network.function);
  auto program = func::FuncOp::create(builder, name.str(), builder.getFunctionType({}, {}));
  program->setAttr(kernel::kArguments, builder.getI64IntegerAttr(arguments));
  program->setAttr(kernel::kResults, builder.getI64IntegerAttr(results));
  builder.setInsertionPointToStart(program.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  return builder;
}

Value applyLayer(OpBuilder &builder, Operation *layer, Type result, ValueRange inputs) {
  if (auto linear = dyn_cast<net::LinearOp>(layer))
    return abstract::LinearOp::create(builder, layer->getLoc(), result, inputs, linear.getTerms(),
                                      linear.getBiasAttr(), linear.getBiasRadiusAttr());
  return abstract::ActivateOp::create(builder, layer->getLoc(), result, inputs[0],
                                      inputs.size() > 1 ? inputs[1] : Value(),
                                      cast<net::ActivationOp>(layer).getFunction());
}

} // namespace approx
