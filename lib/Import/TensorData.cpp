#include "TensorData.h"

#include "Refusal.h"

#include <llvm/Support/MemoryBuffer.h>
#include <onnx/onnx_pb.h>

#include <bit>
#include <cstring>

namespace fs = std::filesystem;

namespace approx::importer {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

Real decodeBits(ElementType type, uint64_t bits) {
  if (type == kFloat32)
    return {std::bit_cast<float>(static_cast<uint32_t>(bits))};
  bits &= llvm::maskTrailingOnes<uint64_t>(type.bits);
  if (type.isFloat())
    return {llvm::APFloat(llvm::APFloat::EnumToSemantics(type.format), llvm::APInt(type.bits, bits))
                .convertToDouble()};
  if (type.kind == ElementType::Signed)
    return exactly(llvm::SignExtend64(bits, type.bits));
  return exactly(static_cast<int64_t>(bits / 2)) * Real{2} + exactly(bits % 2 != 0);
}

int64_t bytesFor(ElementType type, int64_t count) { return (count * type.bits + 7) / 8; }

Reals decodeBytes(ElementType type, int64_t count, llvm::StringRef bytes, llvm::StringRef name) {
  if (std::ssize(bytes) != bytesFor(type, count))
    refuse("The tensor {0} holds {1} bytes, but its shape needs {2}. Export the model again.",
           quote(name), bytes.size(), bytesFor(type, count));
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

fs::path findExternalFile(const std::string &location, const fs::path &folder) {
  const auto requireInside = [&](const fs::path &relative) {
    if (relative.is_absolute() || (!relative.empty() && *relative.begin() == ".."))
      refuse("Its external data file {0} is outside the model's folder.\n"
             "Save the model with its data beside it, as a file and not as a link.",
             quote(location));
  };
  requireInside(fs::path(location).lexically_normal());
  std::error_code error;
  fs::path file = fs::canonical(folder / location, error);
  if (error || !fs::is_regular_file(file, error))
    refuse("Its external data file {0} is missing.\n"
           "Copy that file into the model's folder, from where the model was exported.",
           quote(location));
  requireInside(file.lexically_relative(folder));
  return file;
}

std::unique_ptr<llvm::MemoryBuffer> readExternal(const onnx::TensorProto &proto, uint64_t bytes,
                                                 const fs::path &folder) {
  std::string location;
  uint64_t offset = 0;
  uint64_t length = bytes;
  for (const auto &entry : proto.external_data()) {
    if (entry.key() == "location")
      location = entry.value();
    uint64_t *number = entry.key() == "offset"   ? &offset
                       : entry.key() == "length" ? &length
                                                 : nullptr;
    if (number && llvm::StringRef(entry.value()).getAsInteger(10, *number))
      refuse("The {0} of the external data of {1} is not a number. Export the model again.",
             entry.key(), quote(proto.name()));
  }
  const fs::path file = findExternalFile(location, folder);
  std::error_code error;
  const uint64_t size = fs::file_size(file, error);
  if (error || offset > size || length > size - offset)
    refuse("Its external data file {0} is too short to hold {1}. Copy that file again.",
           quote(location), quote(proto.name()));
  auto buffer = llvm::MemoryBuffer::getFileSlice(file.string(), length, offset);
  if (!buffer)
    refuse("Its external data file {0} cannot be read: {1}.", quote(location),
           buffer.getError().message());
  return std::move(*buffer);
}

} // namespace

Tensor decodeTensor(const onnx::TensorProto &proto, const fs::path &folder) {
  const ElementType type = ElementType::fromCode(proto.data_type());
  const Dims dims(proto.dims().begin(), proto.dims().end());
  const int64_t count = countOf(dims);
  const auto decode = [&](llvm::StringRef bytes) {
    return Tensor::constant(type, dims, decodeBytes(type, count, bytes, proto.name()));
  };
  if (proto.data_location() == onnx::TensorProto::EXTERNAL)
    return decode(readExternal(proto, bytesFor(type, count), folder)->getBuffer());
  if (!proto.raw_data().empty())
    return decode(proto.raw_data());
  return decode(packFields(proto, type));
}

} // namespace approx::importer
