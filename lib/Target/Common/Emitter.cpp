#include "approx/Target/Common/Emitter.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace approx {
namespace {

/// Vectors are aligned only as their elements are.
unsigned alignmentOf(Type element) { return element.isIntOrFloat() ? bytesOf(element) : 0; }

Expr offset(Expr base, Type element, LLVM::GEPArg index) {
  return {base.builder(),
          LLVM::GEPOp::create(base.builder(), base.type(), element, base.value(), ArrayRef(index))};
}

} // namespace

Pointer Pointer::operator+(Expr index) const {
  return {offset(base, element, index.value()), element};
}

Pointer Pointer::operator+(int64_t index) const {
  if (index == 0)
    return *this;
  return *this + Expr::integer(base.builder(), base.builder().getI64Type(), index);
}

Expr Pointer::operator*() const {
  const Expr loaded(base.builder(), LLVM::LoadOp::create(base.builder(), element, base.value()));
  return element.isInteger(32) ? loaded.to(base.builder().getI64Type()) : loaded;
}

Expr Pointer::load(int64_t lanes) const {
  return {base.builder(), LLVM::LoadOp::create(base.builder(), VectorType::get({lanes}, element),
                                               base.value(), alignmentOf(element))};
}

void Pointer::store(Expr value) const {
  const Expr converted = element.isIntOrFloat() ? value.to(element) : value;
  LLVM::StoreOp::create(base.builder(), converted.value(), base.value(), alignmentOf(element));
}

Expr Variable::operator*() const {
  ImplicitLocOpBuilder &builder = slot.address().builder();
  return {builder, LLVM::LoadOp::create(builder, slot.elementType(), slot.address().value())};
}

void Variable::set(Expr value) const {
  assert(value.type() == slot.elementType() && "a variable keeps its type");
  LLVM::StoreOp::create(value.builder(), value.value(), slot.address().value());
}

Emitter::Emitter(ModuleOp module, Location location, StringRef name)
    : builder(ImplicitLocOpBuilder::atBlockEnd(location, module.getBody())),
      i8(builder.getI8Type()), i32(builder.getI32Type()), i64(builder.getI64Type()),
      f64(builder.getF64Type()), ptr(LLVM::LLVMPointerType::get(module.getContext())) {
  target = LLVM::LLVMFuncOp::create(
      builder, name, LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(module.getContext()), {}));
  builder.setInsertionPointToStart(target.addEntryBlock(builder));
  builder.setInsertionPoint(LLVM::ReturnOp::create(builder, ValueRange()));
}

Expr Emitter::addParameter(Type type) {
  const Value parameter = target.front().addArgument(type, builder.getLoc());
  target.setFunctionType(
      LLVM::LLVMFunctionType::get(target.getFunctionType().getReturnType(),
                                  llvm::to_vector(target.front().getArgumentTypes())));
  return {builder, parameter};
}

Pointer Emitter::local(Type element, int64_t count) {
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&target.front());
  const Value size = index(count).value();
  return {{builder, LLVM::AllocaOp::create(builder, ptr, element, size, count > 1 ? 64 : 0)},
          element};
}

Variable Emitter::variable(Expr initial) {
  const Variable variable(local(initial.type(), 1));
  variable.set(initial);
  return variable;
}

void Emitter::loop(Expr begin, Expr end, int64_t step, function_ref<void(Expr)> body) {
  auto op = scf::ForOp::create(builder, begin.value(), end.value(), begin.like(step).value());
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  body({builder, op.getInductionVar()});
}

void Emitter::loop(int64_t end, function_ref<void(Expr)> body) {
  if (end == 1)
    body(index(0));
  else if (end > 1)
    loop(index(end), body);
}

void Emitter::whileLoop(function_ref<Expr()> condition, function_ref<void()> body) {
  auto op = scf::WhileOp::create(builder, TypeRange(), ValueRange());
  const OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&op.getBefore());
  const Value goesOn = condition().value();
  scf::ConditionOp::create(builder, goesOn, ValueRange());
  builder.createBlock(&op.getAfter());
  body();
  scf::YieldOp::create(builder);
}

void Emitter::when(Expr condition, function_ref<void()> then, function_ref<void()> otherwise) {
  auto op = scf::IfOp::create(builder, condition.value(), static_cast<bool>(otherwise));
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.thenBlock());
  then();
  if (otherwise) {
    builder.setInsertionPointToStart(op.elseBlock());
    otherwise();
  }
}

} // namespace approx
