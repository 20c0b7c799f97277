#include "approx/Dialect/Weights/Weights.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>

using namespace mlir;

#include "WeightsDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "WeightsAttrs.cpp.inc"

namespace approx::weights {

void WeightsDialect::initialize() {
  addAttributes<ScaledAttr, TransposedAttr, ParameterAttr, DualNormsAttr, GainAttr>();
}

LogicalResult ScaledAttr::verify(function_ref<InFlightDiagnostic()> error, ShapedType type,
                                 ElementsAttr source, ElementsAttr rows, ElementsAttr columns) {
  const ArrayRef<int64_t> sizes = source.getShapedType().getShape();
  const Type f64 = Float64Type::get(source.getContext());
  if (sizes.size() != 3 || !source.getElementType().isF32() || isa<TransposedAttr>(source) ||
      type != RankedTensorType::get(sizes, f64))
    return error() << "scaling takes stored f32 matrices to f64 matrices of the same shape";
  if (!rows && !columns)
    return error() << "scaling needs factors for the rows or for the columns";
  for (auto [factors, count] : {std::pair(rows, sizes[1]), {columns, sizes[2]}})
    if (factors && factors.getType() != RankedTensorType::get({sizes[0], count}, f64))
      return error() << "each matrix needs one f64 factor for each of its rows or columns";
  return success();
}

LogicalResult TransposedAttr::verify(function_ref<InFlightDiagnostic()> error, ShapedType type,
                                     ElementsAttr source) {
  const ArrayRef<int64_t> sizes = source.getShapedType().getShape();
  if (sizes.size() != 3 || isa<TransposedAttr>(source) ||
      type != RankedTensorType::get({sizes[0], sizes[2], sizes[1]}, source.getElementType()))
    return error() << "transposing exchanges the last two sizes of stored or scaled matrices";
  return success();
}

Parts::Parts(ElementsAttr table) : source(table) {
  if (auto transposed = dyn_cast<TransposedAttr>(source)) {
    isTransposed = true;
    source = transposed.getSource();
  }
  if (auto scaled = dyn_cast<ScaledAttr>(source)) {
    rowScales = scaled.getRows();
    columnScales = scaled.getColumns();
    source = scaled.getSource();
  }
}

ElementsAttr scaled(ElementsAttr source, ElementsAttr rows, ElementsAttr columns) {
  if (!rows && !columns)
    return source;
  MLIRContext *context = source.getContext();
  return ScaledAttr::get(context, source.getShapedType().clone(Float64Type::get(context)), source,
                         rows, columns);
}

bool isKnown(ElementsAttr table) {
  const Parts parts(table);
  return llvm::none_of(std::array{parts.source, parts.rowScales, parts.columnScales},
                       llvm::IsaAndPresentPred<ParameterAttr, DualNormsAttr, GainAttr>);
}

} // namespace approx::weights
