// All use of the JSON library, whose header is slow to compile.
#pragma once

#include "Support/Text.h"

namespace approx::runtime {

struct Tensor {
  std::string name;
  Shape shape;
  std::string type = "float32"; ///< Of its elements, as ONNX has it.
  std::string omitted{};        ///< A predicted class that the file lists beside this output.
};

/// What `approx_module::description` says.
struct Description {
  std::vector<std::string> models;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  int64_t layers = 0;
  int64_t neurons = 0;
  int64_t weights = 0;
  std::vector<Tensor> pictures{};
};

Description parseDescription(std::string_view json);

/// A JSON string. Bytes that are not UTF-8 are replaced.
std::string quoteJson(std::string_view text);

} // namespace approx::runtime
