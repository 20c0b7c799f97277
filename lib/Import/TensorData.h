// Decodes the numbers of an ONNX tensor.
#pragma once

#include "ExternalData.h"
#include "Tensor.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace approx::importer {

/// The file that holds its numbers, if the model does not.
std::optional<std::string> externalLocation(const onnx::TensorProto &proto);

/// That file must have been added to `data`.
Tensor decodeTensor(const onnx::TensorProto &proto, const ExternalData &data);

} // namespace approx::importer
