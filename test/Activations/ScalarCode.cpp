#include "ScalarCode.h"

#include "approx/Dialect/Net/Net.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/Dominance.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Transforms/CSE.h>

#include <bit>

using namespace mlir;

namespace approx::test {
namespace {

using Step = std::function<void()>;

/// Makes the step that applies a function to each lane of an op's operands.
template <size_t Count>
struct Lanewise {
  template <typename Operand, typename Function>
  Step apply(const Function &function) const {
    // A double has enough bits that rounding its sum, product, quotient or root to a float gives
    // the correctly rounded float.
    const auto narrowed = [function](auto... operands) {
      const auto wide = function(operands...);
      if constexpr (std::is_same_v<decltype(wide), const double>)
        return static_cast<double>(static_cast<float>(wide));
      else
        return static_cast<int64_t>(static_cast<int32_t>(wide));
    };
    return isNarrow ? loop<Operand>(narrowed) : loop<Operand>(function);
  }

  template <typename Operand, typename Function>
  Step loop(const Function &function) const {
    return [*this, function] {
      const auto [a, b, c] = operands;
      int64_t *__restrict out = result;
      for (size_t lane = 0; lane < Count; ++lane) {
        const auto at = [lane](const int64_t *lanes) {
          return std::bit_cast<Operand>(lanes[lane]);
        };
        out[lane] = std::bit_cast<int64_t>(function(at(a), at(b), at(c)));
      }
    };
  }

  std::array<const int64_t *, 3> operands;
  int64_t *result;
  bool isNarrow;
};

} // namespace

MLIRContext &context() {
  static MLIRContext shared(MLIRContext::Threading::DISABLED);
  shared.loadDialect<arith::ArithDialect, func::FuncDialect, math::MathDialect, net::NetDialect>();
  return shared;
}

ScalarCode::ScalarCode(int width, int arity, function_ref<Exprs(const Exprs &)> build) {
  ImplicitLocOpBuilder builder(UnknownLoc::get(&context()), &context());
  const SmallVector<Type> inputs(arity, width == 32 ? builder.getF32Type() : builder.getF64Type());
  auto code = func::FuncOp::create(builder, "code", builder.getFunctionType(inputs, {}));
  function = code.getOperation();
  body = code.addEntryBlock();
  builder.setInsertionPointToStart(body);
  auto end =
      func::ReturnOp::create(builder, toValues(build(toExprs(builder, code.getArguments()))));
  code.setType(builder.getFunctionType(inputs, end.getOperandTypes()));
  if (failed(verify(code)))
    llvm::report_fatal_error("the generated code is not valid");

  IRRewriter rewriter(&context());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, code);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  for (Operation &op : body->without_terminator())
    if (isa<arith::ConstantOp>(op))
      translate(op)();
    else
      steps.push_back(translate(op));
}

// Every op that a target has to know is here, and no other.
Step ScalarCode::translate(Operation &op) {
  Lanewise<kLanes> each{{},
                        registers[op.getResult(0).getAsOpaquePointer()].data(),
                        op.getResult(0).getType().getIntOrFloatBitWidth() == 32};
  each.operands.fill(registers[nullptr].data());
  for (auto [lanes, operand] : llvm::zip(each.operands, op.getOperands()))
    lanes = registers[operand.getAsOpaquePointer()].data();
  using F = double;
  using I = int64_t;
// The step that computes `formula` from the operands a, b and c, read as T.
#define EACH(T, formula)                                                                           \
  each.apply<T>(                                                                                   \
      [=]([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { return formula; })
  return TypeSwitch<Operation *, Step>(&op)
      .Case([&](arith::ConstantOp constant) {
        if (auto number = dyn_cast<FloatAttr>(constant.getValue()))
          return EACH(F, number.getValueAsDouble());
        const APInt bits = cast<IntegerAttr>(constant.getValue()).getValue();
        return EACH(I, bits.getBitWidth() == 1 ? I(bits.isOne()) : bits.getSExtValue());
      })
      .Case([&](arith::AddFOp) { return EACH(F, a + b); })
      .Case([&](arith::SubFOp) { return EACH(F, a - b); })
      .Case([&](arith::MulFOp) { return EACH(F, a * b); })
      .Case([&](arith::DivFOp) { return EACH(F, a / b); })
      .Case([&](arith::NegFOp) { return EACH(F, -a); })
      .Case([&](math::AbsFOp) { return EACH(F, std::abs(a)); })
      .Case([&](math::SqrtOp) { return EACH(F, std::sqrt(a)); })
      .Case<arith::ExtFOp, arith::TruncFOp>([&](auto) { return EACH(F, a); })
      .Case([&](arith::SIToFPOp) { return EACH(I, F(a)); })
      .Case([&](arith::TruncIOp) { return EACH(I, a); })
      .Case([&](arith::AddIOp) { return EACH(uint64_t, I(a + b)); })
      .Case([&](arith::SubIOp) { return EACH(uint64_t, I(a - b)); })
      .Case([&](arith::AndIOp) { return EACH(I, a & b); })
      .Case([&](arith::OrIOp) { return EACH(I, a | b); })
      .Case([&](arith::XOrIOp) { return EACH(I, a ^ b); })
      .Case([&](arith::ShLIOp) { return EACH(I, a << b); })
      .Case([&](arith::ShRSIOp) { return EACH(I, a >> b); })
      .Case([&](arith::SelectOp) {
        each.isNarrow = false;
        return EACH(I, (b & -a) | (c & ~-a));
      })
      .Case([&](arith::BitcastOp cast) {
        if (cast.getType().isF32())
          return EACH(I, F(std::bit_cast<float>(int32_t(a))));
        return each.isNarrow ? EACH(F, I(std::bit_cast<int32_t>(float(a)))) : EACH(I, a);
      })
      .Case([&](arith::CmpIOp compare) {
        return compare.getPredicate() == arith::CmpIPredicate::ne ? EACH(I, I(a != b)) : Step();
      })
      .Case([&](arith::CmpFOp compare) {
        using enum arith::CmpFPredicate;
        return std::map<arith::CmpFPredicate, Step>{
            {OLT, EACH(F, I(a < b))},  {OLE, EACH(F, I(a <= b))}, {OGT, EACH(F, I(a > b))},
            {OGE, EACH(F, I(a >= b))}, {OEQ, EACH(F, I(a == b))}, {UNE, EACH(F, I(a != b))}}
            .at(compare.getPredicate());
      })
      .DefaultUnreachable("an op that not every target knows");
#undef EACH
}

std::vector<Column> ScalarCode::run(const std::vector<Column> &operands) {
  const size_t runs = operands.front().size();
  std::vector<Column> results(body->getTerminator()->getNumOperands(), Column(runs));
  for (size_t first = 0; first < runs; first += kLanes) {
    const size_t bytes = std::min(kLanes, runs - first) * sizeof(double);
    for (auto [argument, column] : llvm::zip_equal(body->getArguments(), operands))
      std::memcpy(registers[argument.getAsOpaquePointer()].data(), &column[first], bytes);
    for (const Step &step : steps)
      step();
    for (auto [result, column] : llvm::zip(body->getTerminator()->getOperands(), results))
      std::memcpy(&column[first], registers[result.getAsOpaquePointer()].data(), bytes);
  }
  return results;
}

int ScalarCode::count(StringRef name) const {
  return llvm::count_if(body->without_terminator(), [&](Operation &op) {
    return name.empty() ? !isa<arith::ConstantOp>(op) : op.getName().getStringRef() == name;
  });
}

} // namespace approx::test
