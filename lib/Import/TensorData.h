// Decodes the numbers of an ONNX tensor.
#pragma once

#include "Tensor.h"

#include <filesystem>

namespace onnx {
class TensorProto;
} // namespace onnx

namespace approx::importer {

/// External data is read only from inside `folder`, the model's own.
Tensor decodeTensor(const onnx::TensorProto &proto, const std::filesystem::path &folder);

} // namespace approx::importer
