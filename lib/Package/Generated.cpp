// As bytes, generated code is a list of parts, each after its size: the gaps as IR, the known
// constants, and the objects.
#include "approx/Package/Package.h"

#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/EndianStream.h>
#include <mlir/IR/Builders.h>
#include <mlir/Parser/Parser.h>

using namespace mlir;

namespace approx {
namespace {

constexpr StringLiteral kOffsets = "weights.offsets";
constexpr StringLiteral kTables = "weights.tables";

/// A module, since only that is printed with the edges that its attributes refer to.
std::string printGaps(ArrayRef<StoredConstants::Gap> gaps, MLIRContext *context) {
  Builder builder(context);
  const OwningOpRef<ModuleOp> holder = ModuleOp::create(builder.getUnknownLoc());
  SmallVector<int64_t> offsets;
  SmallVector<Attribute> tables;
  for (const auto &[offset, table] : gaps) {
    offsets.push_back(offset);
    tables.push_back(table);
  }
  holder.get()->setAttr(kOffsets, builder.getDenseI64ArrayAttr(offsets));
  holder.get()->setAttr(kTables, builder.getArrayAttr(tables));
  std::string text;
  llvm::raw_string_ostream stream(text);
  holder.get().print(stream);
  return text;
}

} // namespace

std::string Generated::toBytes(MLIRContext *context) const {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  const auto add = [&](StringRef part) {
    llvm::support::endian::write<uint64_t>(stream, part.size(), llvm::endianness::little);
    stream << part;
  };
  add(printGaps(constants.gaps, context));
  add(constants.known);
  for (const Object &object : objects)
    add({object.data(), object.size()});
  return bytes;
}

std::optional<Generated> Generated::fromBytes(StringRef bytes, MLIRContext *context) {
  llvm::DataExtractor parts(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  llvm::DataExtractor::Cursor cursor(0);
  const auto next = [&] { return parts.getBytes(cursor, parts.getU64(cursor)); };
  const std::string gaps = next().str();
  Generated generated;
  StoredConstants &constants = generated.constants;
  constants.known = next();
  while (cursor && !parts.eof(cursor)) {
    const StringRef object = next();
    generated.objects.emplace_back(object.begin(), object.end());
  }
  if (llvm::errorToBool(cursor.takeError()))
    return std::nullopt;
  const OwningOpRef<ModuleOp> holder = parseSourceString<ModuleOp>(gaps, context);
  if (!holder)
    return std::nullopt;
  constants.size = std::ssize(constants.known);
  for (const auto [offset, table] :
       llvm::zip_equal(holder.get()->getAttrOfType<DenseI64ArrayAttr>(kOffsets).asArrayRef(),
                       holder.get()->getAttrOfType<ArrayAttr>(kTables))) {
    constants.gaps.push_back({offset, cast<ElementsAttr>(table)});
    constants.size += StoredConstants::roomFor(constants.gaps.back().table);
  }
  return generated;
}

} // namespace approx
