// A formula as one function of scalars, which every kernel calls. That is slower than a copy in
// each body, and far smaller.
#include "Kernel.h"
#include "Vectors.h"

#include "approx/Dialect/Kernel/Formulas.h"

using namespace mlir;

namespace approx::cpu {
namespace {

/// The formula's code on other inputs. It is expanded in a routine, which keeps its results alive.
Exprs expand(ImplicitLocOpBuilder &builder, kernel::FormulaOp op, ArrayRef<Expr> inputs) {
  auto holder = kernel::RoutineOp::create(builder, kernel::RoutineType::get(op.getContext()));
  Block &block = holder->getRegion(0).emplaceBlock();
  auto inner = ImplicitLocOpBuilder::atBlockEnd(op.getLoc(), &block);
  Operation *copy = inner.clone(*op);
  copy->setOperands(toValues(inputs));
  auto give = kernel::GiveOp::create(inner, copy->getResults());
  formula::expandAllIn(holder);
  const Exprs results = toExprs(builder, give->getOperands());
  for (Operation &step : llvm::make_early_inc_range(block.without_terminator()))
    step.moveBefore(holder);
  holder.erase();
  return results;
}

/// It reads the inputs from an array, and writes the outputs over them.
LLVM::LLVMFuncOp functionFor(Code &code, kernel::FormulaOp op) {
  const Type number = op.getInputs()[0].getType();
  LLVM::LLVMFuncOp &known = code.formulas[{op->getAttrDictionary(), number}];
  if (known)
    return known;
  Emitter emitter(code.module, op.getLoc(), op.getRule());
  const Pointer numbers(emitter.addParameter(emitter.ptr), number);
  Exprs inputs;
  while (inputs.size() < op.getInputs().size())
    inputs.push_back(numbers[std::ssize(inputs)]);
  for (auto [index, output] : llvm::enumerate(expand(emitter.builder, op, inputs)))
    (numbers + index).store(output);
  return known = code.keep(emitter.function());
}

} // namespace

Exprs callFormula(Kernel &k, kernel::FormulaOp op, ArrayRef<Expr> vectors) {
  const Pointer numbers =
      k.local(op.getInputs()[0].getType(), std::max(op->getNumOperands(), op->getNumResults()));
  SmallVector<Exprs> outputs(op->getNumResults());
  for (int64_t lane = 0; lane < lanesOf(vectors[0]); ++lane) {
    for (auto [index, input] : llvm::enumerate(vectors))
      (numbers + index).store(slice(input, lane, 1));
    LLVM::CallOp::create(k.builder, functionFor(k.code, op), numbers.address().value());
    for (auto [index, lanes] : llvm::enumerate(outputs))
      lanes.push_back(numbers[index]);
  }
  return Exprs(llvm::map_range(outputs, fromLanes));
}

} // namespace approx::cpu
