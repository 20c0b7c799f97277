#include "approx/Target/Common/StoredConstants.h"

#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {

int64_t StoredConstants::roomFor(int64_t bytes) {
  return static_cast<int64_t>(llvm::alignTo(std::max<int64_t>(bytes, 1), 64));
}

int64_t StoredConstants::roomFor(ElementsAttr table) {
  return roomFor(table.getNumElements() * table.getElementType().getIntOrFloatBitWidth() / 8);
}

void StoredConstants::writeTo(char *target, ValueOf valueOf) const {
  StringRef rest = known;
  int64_t written = 0;
  for (const auto &[offset, table] : gaps) {
    llvm::copy(rest.take_front(offset - written), target + written);
    rest = rest.drop_front(offset - written);
    const Table values(valueOf(table));
    if (table.getElementType().isF32())
      values.copyTo(reinterpret_cast<float *>(target + offset));
    else
      values.copyTo(reinterpret_cast<double *>(target + offset));
    written = offset + roomFor(table);
  }
  llvm::copy(rest, target + written);
}

} // namespace approx
