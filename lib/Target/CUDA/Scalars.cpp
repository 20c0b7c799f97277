// How CUDA spells the scalar ops of a body. Only ops with one correctly rounded result are here,
// so no library function's error enters a bound.
#include "Kernel.h"

#include <llvm/ADT/StringMap.h>

using namespace mlir;

namespace approx::cuda {
namespace {

/// {0} is the result's type and the others are operands. A comparison's predicate follows its name.
const llvm::StringMap<const char *> &spellings() {
  static const llvm::StringMap<const char *> table = {
      {"arith.addf", "ieee::add({1}, {2})"},
      {"arith.subf", "ieee::sub({1}, {2})"},
      {"arith.mulf", "ieee::mul({1}, {2})"},
      {"arith.divf", "ieee::div({1}, {2})"},
      {"arith.negf", "-{1}"},
      {"arith.maxnumf", "{1} != {1} ? {2} : greater({1}, {2})"},
      {"arith.minnumf", "{1} != {1} ? {2} : lesser({1}, {2})"},
      {"arith.maximumf", "{1} == {2} ? bitcast(bitcast({1}) & bitcast({2})) : "
                         "{2} != {2} ? {2} : greater({1}, {2})"},
      {"arith.minimumf", "{1} == {2} ? bitcast(bitcast({1}) | bitcast({2})) : "
                         "{2} != {2} ? {2} : lesser({1}, {2})"},
      {"math.absf", "ieee::abs({1})"},
      {"math.sqrt", "ieee::sqrt({1})"},
      {"math.fma", "ieee::fma({1}, {2}, {3})"},
      {"math.floor", "floor(double({1}))"},
      {"math.ceil", "ceil(double({1}))"},
      {"math.trunc", "trunc(double({1}))"},
      {"math.roundeven", "rint(double({1}))"},
      {"math.copysign", "copysign(double({1}), double({2}))"},

      {"arith.addi", "{1} + {2}"},
      {"arith.subi", "{1} - {2}"},
      {"arith.muli", "{1} * {2}"},
      {"arith.divsi", "withSign({1}) / withSign({2})"},
      {"arith.remsi", "withSign({1}) % withSign({2})"},
      {"arith.divui", "{1} / {2}"},
      {"arith.remui", "{1} % {2}"},
      {"arith.andi", "{1} & {2}"},
      {"arith.ori", "{1} | {2}"},
      {"arith.xori", "{1} ^ {2}"},
      {"arith.shli", "{1} << {2}"},
      {"arith.shrsi", "withSign({1}) >> {2}"},
      {"arith.shrui", "{1} >> {2}"},
      {"arith.maxsi", "greater(withSign({1}), withSign({2}))"},
      {"arith.minsi", "lesser(withSign({1}), withSign({2}))"},
      {"arith.maxui", "greater({1}, {2})"},
      {"arith.minui", "lesser({1}, {2})"},

      {"arith.select", "{1} ? {2} : {3}"},
      {"arith.bitcast", "bitcast({1})"},
      {"arith.extf", "{0}({1})"},
      {"arith.truncf", "__double2float_rn({1})"},
      {"arith.extsi", "{0}(withSign({1}))"},
      {"arith.extui", "{0}({1})"},
      {"arith.trunci", "{1}"},
      {"arith.sitofp", "{0}(withSign({1}))"},
      {"arith.uitofp", "{0}({1})"},
      {"arith.fptosi", "{0}(i64({1}))"},
      {"arith.fptoui", "u64({1})"},

      {"arith.cmpf false", "false"},
      {"arith.cmpf oeq", "{1} == {2}"},
      {"arith.cmpf ogt", "{1} > {2}"},
      {"arith.cmpf oge", "{1} >= {2}"},
      {"arith.cmpf olt", "{1} < {2}"},
      {"arith.cmpf ole", "{1} <= {2}"},
      {"arith.cmpf one", "{1} < {2} || {1} > {2}"},
      {"arith.cmpf ord", "{1} == {1} && {2} == {2}"},
      {"arith.cmpf ueq", "!({1} < {2} || {1} > {2})"},
      {"arith.cmpf ugt", "!({1} <= {2})"},
      {"arith.cmpf uge", "!({1} < {2})"},
      {"arith.cmpf ult", "!({1} >= {2})"},
      {"arith.cmpf ule", "!({1} > {2})"},
      {"arith.cmpf une", "{1} != {2}"},
      {"arith.cmpf uno", "{1} != {1} || {2} != {2}"},
      {"arith.cmpf true", "true"},
      {"arith.cmpi eq", "{1} == {2}"},
      {"arith.cmpi ne", "{1} != {2}"},
      {"arith.cmpi slt", "withSign({1}) < withSign({2})"},
      {"arith.cmpi sle", "withSign({1}) <= withSign({2})"},
      {"arith.cmpi sgt", "withSign({1}) > withSign({2})"},
      {"arith.cmpi sge", "withSign({1}) >= withSign({2})"},
      {"arith.cmpi ult", "{1} < {2}"},
      {"arith.cmpi ule", "{1} <= {2}"},
      {"arith.cmpi ugt", "{1} > {2}"},
      {"arith.cmpi uge", "{1} >= {2}"},
  };
  return table;
}

std::string spellNumber(TypedAttr number) {
  const StringRef type = spell(number.getType());
  if (auto integer = dyn_cast<IntegerAttr>(number))
    return text("{0}({1}ull)", type, integer.getValue().getZExtValue());
  const APFloat value = cast<FloatAttr>(number).getValue();
  const bool isSingle = number.getType().isF32();
  if (!value.isFinite())
    return text("bitcast({0}({1:x}))", isSingle ? "u32" : "u64",
                value.bitcastToAPInt().getZExtValue());
  std::array<char, 32> digits{};
  value.convertToHexString(digits.data(), 0, false, APFloat::rmNearestTiesToEven);
  return std::string(digits.data()) + (isSingle ? "f" : "");
}

std::string keyOf(Operation *op) {
  std::string name = op->getName().getStringRef().str();
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return name + " " + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return name + " " + stringifyEnum(compare.getPredicate()).str();
  return name;
}

} // namespace

StringRef spell(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  if (type.isInteger(32) || type.isInteger(64))
    return type.isInteger(32) ? "u32" : "u64";
  return type.isInteger(1) ? "bool" : "";
}

std::optional<std::string> spellScalar(Operation *op, ArrayRef<std::string> operands) {
  if (op->getNumResults() != 1 || op->hasAttr("roundingmode"))
    return std::nullopt;
  const Type type = op->getResult(0).getType();
  if (spell(type).empty())
    return std::nullopt;
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return spellNumber(constant.getValue());
  if (isa<arith::BitcastOp>(op) && op->getOperand(0).getType() == type)
    return operands[0];
  const char *format = spellings().lookup(keyOf(op));
  if (!format)
    return std::nullopt;
  SmallVector<std::string, 3> padded(operands);
  padded.resize(3);
  const std::string expression = text(format, spell(type), padded[0], padded[1], padded[2]);
  // A bool would keep whether any bit is set, where an i1 keeps the lowest.
  const bool narrows =
      type.isInteger(1) &&
      isa<arith::TruncIOp, arith::AddIOp, arith::SubIOp, arith::ShLIOp, arith::FPToUIOp>(op);
  return narrows ? "(" + expression + ") & 1" : expression;
}

} // namespace approx::cuda
