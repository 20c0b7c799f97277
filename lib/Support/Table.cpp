#include "approx/Support/Table.h"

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

template <typename Number>
ElementsAttr store(ArrayRef<int64_t> shape, Type element, ArrayRef<Number> values) {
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
    known->setBlob(HeapAsmResourceBlob::allocateAndCopyInferAlign(values));
  if (known && known->getBlob() && known->getBlob()->getData() == bytes &&
      known->getBlob()->getDataAlignment() >= alignof(Number))
    return DenseResourceElementsAttr::get(
        type, DenseResourceElementsHandle(known, context->getLoadedDialect<BuiltinDialect>()));
  return DenseResourceElementsAttr::get(type, name,
                                        HeapAsmResourceBlob::allocateAndCopyInferAlign(values));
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
  return store<float>(shape, Float32Type::get(context),
                      std::vector<float>(values.begin(), values.end()));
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
  if (isa<DenseElementsAttr>(table))
    return true;
  const size_t bytes = table.getNumElements() * element.getIntOrFloatBitWidth() / 8;
  return isa<DenseResourceElementsAttr>(table) && bytesOf(table).size() == bytes;
}

Table::Table(ElementsAttr table)
    : data(bytesOf(table).data()), count(table.getNumElements()),
      element(table.getElementType().isF32()   ? Element::F32
              : table.getElementType().isF64() ? Element::F64
                                               : Element::I32),
      isSplat(isa<SplatElementsAttr>(table)) {}

} // namespace approx
