// Reads a program's signature from its attributes.
#include "approx/Dialect/Kernel/Kernel.h"

#include <mlir/IR/TypeUtilities.h>

using namespace mlir;

namespace approx::kernel {
namespace {

ArrayRef<NamedAttribute> declared(Operation *op, StringRef kind) {
  const auto fields = programOf(op)->getAttrOfType<DictionaryAttr>(kind);
  return fields ? fields.getValue() : ArrayRef<NamedAttribute>();
}

Field describe(ArrayRef<NamedAttribute> all, const NamedAttribute &named, StringRef kind) {
  Field field{named.getName().strref(), kind == kResults, &named - all.begin()};
  const auto type = dyn_cast<TypeAttr>(named.getValue());
  if (!type)
    return field;
  const Type element = getElementTypeOrSelf(type.getValue());
  const auto tensor = dyn_cast<RankedTensorType>(type.getValue());
  ArrayRef<int64_t> shape = tensor ? tensor.getShape() : ArrayRef<int64_t>();
  field.isInteger = element.isInteger(64);
  field.hasRows = !shape.empty() && ShapedType::isDynamic(shape.front());
  shape = shape.drop_front(field.hasRows ? 1 : 0);
  const bool isNumber = element.isF64() || (field.isInteger && !field.isResult);
  if (isNumber && (tensor || element == type.getValue()) && ShapedType::isStaticShape(shape))
    field.size = ShapedType::getNumElements(shape);
  return field;
}

} // namespace

Operation *programOf(Operation *op) {
  while (!op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    op = op->getParentOp();
  return op;
}

bool isBatched(Operation *op) { return programOf(op)->hasAttr(kBatched); }

SmallVector<Field> fieldsOf(Operation *op, StringRef kind) {
  const ArrayRef<NamedAttribute> all = declared(op, kind);
  return llvm::map_to_vector(
      all, [&](const NamedAttribute &named) { return describe(all, named, kind); });
}

Field findField(Operation *op, StringRef kind, StringRef name) {
  const ArrayRef<NamedAttribute> all = declared(op, kind);
  const auto *found = llvm::find_if(all, [&](auto named) { return named.getName() == name; });
  return found == all.end() ? Field{name, kind == kResults} : describe(all, *found, kind);
}

Field fieldOf(Operation *op) {
  return findField(op, isa<WriteOp, StoreOp>(op) ? kResults : kArguments,
                   op->getAttrOfType<StringAttr>("field"));
}

Field countOf(Operation *op) {
  return findField(op, kArguments, op->getAttrOfType<StringAttr>("count"));
}

} // namespace approx::kernel
