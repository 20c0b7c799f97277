#include "TensorData.h"

#include "Refusal.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <cstring>

namespace approx::importer {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

Real decodeBits(ElementType type, uint64_t bits) {
  bits &= llvm::maskTrailingOnes<uint64_t>(type.bits);
  if (type.isFloat())
    return {llvm::APFloat(llvm::APFloat::EnumToSemantics(type.format), llvm::APInt(type.bits, bits))
                .convertToDouble()};
  if (type.kind == ElementType::Signed)
    return exactly(llvm::SignExtend64(bits, type.bits));
  return exactly(bits);
}

int64_t bytesFor(ElementType type, int64_t count) { return (count * type.bits + 7) / 8; }

Reals decodeBytes(ElementType type, int64_t count, llvm::StringRef bytes, llvm::StringRef name) {
  if (std::ssize(bytes) != bytesFor(type, count))
    refuse("The tensor {0} holds {1} bytes, but its shape needs {2}. Export the model again.",
           quote(name), bytes.size(), bytesFor(type, count));
  if (type == kFloat32) {
    std::vector<float> floats(count);
    llvm::copy(bytes, reinterpret_cast<char *>(floats.data()));
    return Reals(std::move(floats));
  }
  Reals elements;
  elements.reserve(count);
  for (int64_t bit = 0; bit < count * type.bits; bit += type.bits) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + bit / 8, bytesFor(type, 1));
    elements.append(decodeBits(type, word >> (bit % 8)));
  }
  return elements;
}

/// The numbers of a tensor that uses the typed fields, as its raw data would hold them.
std::string packFields(const onnx::TensorProto &proto, ElementType type) {
  std::string bytes;
  const auto pack = [&](const auto &field) {
    const size_t width = std::min<size_t>(bytesFor(type, 1), sizeof(field[0]));
    for (const auto &number : field)
      bytes.append(reinterpret_cast<const char *>(&number), width);
  };
  if (type == kFloat32)
    pack(proto.float_data());
  else if (type == kFloat64)
    pack(proto.double_data());
  else if (type == kInt64)
    pack(proto.int64_data());
  else if (type.kind == ElementType::Unsigned && type.bits >= 32)
    pack(proto.uint64_data());
  else
    pack(proto.int32_data());
  return bytes;
}

llvm::StringRef readExternal(const onnx::TensorProto &proto, const std::string &location,
                             uint64_t length, const ExternalData &data) {
  uint64_t offset = 0;
  for (const auto &entry : proto.external_data()) {
    uint64_t *number = entry.key() == "offset"   ? &offset
                       : entry.key() == "length" ? &length
                                                 : nullptr;
    if (number && llvm::StringRef(entry.value()).getAsInteger(10, *number))
      refuse("The {0} of the external data of {1} is not a number. Export the model again.",
             entry.key(), quote(proto.name()));
  }
  const llvm::StringRef file = data.bytesOf(location);
  if (offset > file.size() || length > file.size() - offset)
    refuse("Its external data file {0} is too short to hold {1}. Copy that file again.",
           quote(location), quote(proto.name()));
  return file.substr(offset, length);
}

} // namespace

std::optional<std::string> externalLocation(const onnx::TensorProto &proto) {
  if (proto.data_location() != onnx::TensorProto::EXTERNAL)
    return std::nullopt;
  std::string location;
  for (const auto &entry : proto.external_data())
    if (entry.key() == "location")
      location = entry.value();
  return location;
}

Tensor decodeTensor(const onnx::TensorProto &proto, const ExternalData &data) {
  const ElementType type = ElementType::fromCode(proto.data_type());
  const Dims dims(proto.dims().begin(), proto.dims().end());
  const int64_t count = countOf(dims);
  const auto decode = [&](llvm::StringRef bytes) {
    return Tensor::constant(type, dims, decodeBytes(type, count, bytes, proto.name()));
  };
  if (const std::optional<std::string> location = externalLocation(proto))
    return decode(readExternal(proto, *location, bytesFor(type, count), data));
  if (!proto.raw_data().empty())
    return decode(proto.raw_data());
  return decode(packFields(proto, type));
}

} // namespace approx::importer
