#include "Programs.h"

#include "approx/Dialect/Kernel/Kernel.h"
#include "approx/Domains/Domains.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {

Fields &Fields::add(ArrayRef<StringRef> names, ArrayRef<int64_t> shape, Type element) {
  if (llvm::is_contained(shape, 0))
    return *this; // A network may have no layer of some kind.
  for (const StringRef name : names)
    fields.set(name,
               TypeAttr::get(shape.empty() ? element : RankedTensorType::get(shape, element)));
  return *this;
}

Fields &Fields::reals(ArrayRef<StringRef> names, ArrayRef<int64_t> shape) {
  return add(names, shape, builder.getF64Type());
}

Fields &Fields::integers(ArrayRef<StringRef> names, ArrayRef<int64_t> shape) {
  return add(names, shape, builder.getI64Type());
}

Fields &Fields::box(StringRef name, ArrayRef<int64_t> shape) {
  return reals({lowerOf(name), upperOf(name)}, shape);
}

Value readBox(ImplicitLocOpBuilder &builder, StringRef field, Grid grid, int64_t offset,
              Value within, bool isSparse) {
  MLIRContext *context = builder.getContext();
  return abstract::GivenOp::create(builder, abstract::BoxType::get(context, grid), field, within,
                                   unchangedOrder(context, grid.neurons()), offset, isSparse);
}

void writeBox(ImplicitLocOpBuilder &builder, Value box, StringRef field, int64_t offset) {
  abstract::OutputOp::create(builder, box, field,
                             unchangedOrder(builder.getContext(), abstract::gridOf(box).neurons()),
                             offset);
}

ImplicitLocOpBuilder addProgram(const Network &network, const Twine &name, const Fields &arguments,
                                const Fields &results) {
  ImplicitLocOpBuilder builder(network.function->getLoc(), network.function);
  auto program = func::FuncOp::create(builder, name.str(), builder.getFunctionType({}, {}));
  program->setAttr(kernel::kArguments, arguments.attribute());
  program->setAttr(kernel::kResults, results.attribute());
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
