#include "approx/Support/Table.h"

#include "approx/Dialect/Weights/Weights.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/xxhash.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/IR/Operation.h>

#include <mutex>

using namespace mlir;

namespace approx {
namespace {

constexpr size_t kLargestInline = 64;

/// Copies the values unless they have an owner.
template <typename Number>
AsmResourceBlob blobOf(ArrayRef<Number> values, std::shared_ptr<const void> owner) {
  if (!owner)
    return HeapAsmResourceBlob::allocateAndCopyInferAlign(values);
  return UnmanagedAsmResourceBlob::allocateInferAlign(
      values, [owner = std::move(owner)](void *, size_t, size_t) mutable { owner.reset(); });
}

template <typename Number>
ElementsAttr store(ArrayRef<int64_t> shape, Type element, ArrayRef<Number> values,
                   const std::shared_ptr<const void> &owner = nullptr) {
  auto type = RankedTensorType::get(shape, element);
  if (values.size() <= kLargestInline)
    return DenseElementsAttr::get(type, values);
  // Named by content, so that equal tables are one attribute, and are stored once.
  const ArrayRef<char> bytes(reinterpret_cast<const char *>(values.data()),
                             values.size() * sizeof(Number));
  const std::string name =
      "table_" + llvm::utohexstr(llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())));
  MLIRContext *context = element.getContext();
  static std::mutex betweenLookUpAndInsert;
  const std::scoped_lock lock(betweenLookUpAndInsert);
  auto *known =
      DenseResourceElementsHandle::getManagerInterface(context).getBlobManager().lookup(name);
  if (known && known->getBlob() && known->getBlob()->getData().empty()) // It was released.
    known->setBlob(blobOf(values, owner));
  if (known && known->getBlob() && known->getBlob()->getData() == bytes &&
      known->getBlob()->getDataAlignment() >= alignof(Number))
    return DenseResourceElementsAttr::get(
        type, DenseResourceElementsHandle(known, context->getLoadedDialect<BuiltinDialect>()));
  return DenseResourceElementsAttr::get(type, name, blobOf(values, owner));
}

ArrayRef<char> bytesOf(ElementsAttr table) {
  if (auto dense = dyn_cast<DenseElementsAttr>(table))
    return dense.getRawData();
  return cast<DenseResourceElementsAttr>(table).getData();
}

} // namespace

ElementsAttr makeTable(MLIRContext *context, ArrayRef<int64_t> shape, ArrayRef<int32_t> values) {
  return store(shape, IntegerType::get(context, 32), values);
}

ElementsAttr makeTable(MLIRContext *context, ArrayRef<int64_t> shape, ArrayRef<double> values) {
  return store(shape, Float64Type::get(context), values);
}

ElementsAttr makeWeights(MLIRContext *context, ArrayRef<int64_t> shape, ArrayRef<double> values) {
  if (llvm::any_of(values, [](double value) { return static_cast<float>(value) != value; }))
    return makeTable(context, shape, values);
  const auto floats = std::make_shared<std::vector<float>>(values.begin(), values.end());
  return makeWeights(context, shape, *floats, floats);
}

ElementsAttr makeWeights(MLIRContext *context, ArrayRef<int64_t> shape, ArrayRef<float> values,
                         const std::shared_ptr<const void> &owner) {
  return store(shape, Float32Type::get(context), values, owner);
}

ElementsAttr transposeEach(ElementsAttr matrices) {
  if (auto transposed = dyn_cast<weights::TransposedAttr>(matrices))
    return transposed.getSource();
  ShapedType type = matrices.getShapedType();
  const SmallVector<int64_t> shape{type.getDimSize(0), type.getDimSize(2), type.getDimSize(1)};
  if (type.getElementType().isInteger()) {
    const Table indices(matrices);
    std::vector<int32_t> moved;
    moved.reserve(indices.size());
    for (int64_t line = 0; line < shape[0] * shape[1]; ++line)
      for (int64_t row = 0; row < shape[2]; ++row)
        moved.push_back(static_cast<int32_t>(indices.at(line / shape[1], row, line % shape[1])));
    return makeTable(type.getContext(), shape, moved);
  }
  const ElementsAttr view =
      weights::TransposedAttr::get(type.getContext(), type.clone(shape), matrices);
  if (std::cmp_greater(type.getNumElements(), kLargestInline) || !weights::isKnown(matrices))
    return view;
  return makeWeights(type.getContext(), shape, Table(view).toVector<double>());
}

bool fitsFloat32(ElementsAttr table) {
  if (table.getElementType().isF32())
    return true;
  if (auto parameter = dyn_cast<weights::ParameterAttr>(weights::Parts(table).source))
    return parameter.getFitsFloat32();
  const Table numbers(table);
  for (int64_t index = 0; index < numbers.size(); ++index)
    if (const double number = numbers[index];
        number != 0 && !std::isnormal(static_cast<float>(number)))
      return false;
  return true;
}

bool isWhole(ElementsAttr table) {
  if (auto parameter = dyn_cast<weights::ParameterAttr>(weights::Parts(table).source))
    return parameter.getWhole();
  const Table numbers(table);
  return llvm::all_of(llvm::seq(numbers.size()),
                      [&](int64_t index) { return numbers[index] == std::floor(numbers[index]); });
}

void releaseTablesUnusedBy(Operation *root) {
  llvm::StringSet<> used;
  AttrTypeWalker walker;
  walker.addWalk(
      [&](DenseResourceElementsAttr table) { used.insert(table.getRawHandle().getKey()); });
  root->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  auto &blobs =
      DenseResourceElementsHandle::getManagerInterface(root->getContext()).getBlobManager();
  SmallVector<StringRef> names;
  blobs.getBlobMap([&](const auto &map) { llvm::append_range(names, map.keys()); });
  for (const StringRef name : names)
    if (!used.contains(name))
      blobs.update(name, AsmResourceBlob());
}

ElementsAttr unchangedOrder(MLIRContext *context, int64_t size) {
  return makeTable(context, {size}, llvm::to_vector(llvm::seq(static_cast<int32_t>(size))));
}

ElementsAttr inverseOrder(ElementsAttr order) {
  const Table forward(order);
  std::vector<int32_t> inverse(forward.size());
  for (int32_t index = 0; index < forward.size(); ++index)
    inverse[static_cast<size_t>(forward[index])] = index;
  return makeTable(order.getContext(), {forward.size()}, inverse);
}

bool hasData(ElementsAttr table) {
  const Type element = table.getElementType();
  if (!element.isF32() && !element.isF64() && !element.isInteger(32))
    return false;
  if (const weights::Parts parts(table); parts.source != table)
    return llvm::all_of(std::array{parts.source, parts.rowScales, parts.columnScales},
                        [](ElementsAttr part) { return !part || hasData(part); });
  if (isa<DenseElementsAttr>(table) || !weights::isKnown(table))
    return true;
  const size_t bytes = table.getNumElements() * element.getIntOrFloatBitWidth() / 8;
  return isa<DenseResourceElementsAttr>(table) && bytesOf(table).size() == bytes;
}

Table::Stored::Stored(ElementsAttr table)
    : data(bytesOf(table).data()), element(table.getElementType().isF32()   ? Element::F32
                                           : table.getElementType().isF64() ? Element::F64
                                                                            : Element::I32),
      isSplat(isa<SplatElementsAttr>(table)) {}

Table::Table(ElementsAttr table) : count(table.getNumElements()) {
  if (!weights::isKnown(table))
    llvm::reportFatalUsageError("the numbers of a #weights.parameter are needed, and it has none");
  const weights::Parts parts(table);
  source = Stored(parts.source);
  rowScales = parts.rowScales ? Stored(parts.rowScales) : Stored();
  columnScales = parts.columnScales ? Stored(parts.columnScales) : Stored();
  const ArrayRef<int64_t> sizes = parts.source.getShapedType().getShape();
  rows = sizes.size() == 3 ? sizes[1] : 1;
  columns = sizes.empty() ? 1 : sizes.back();
  isTransposed = parts.isTransposed;
}

} // namespace approx
