// All use of the JSON library, whose header is slow to compile.
#pragma once

#include "support/Text.h"

#include <map>

namespace approx::runtime {

struct Tensor {
  std::string name;
  Shape shape;
  std::string type = "float32"; ///< Of its elements, as ONNX has it.
  std::string omitted{};        ///< A predicted class that the file lists beside this output.
  /// These three are for a model that was compiled for the declarations of a VNN-LIB file.
  std::string network{};  ///< Which of several it belongs to. Its name begins with this and a dot.
  std::string original{}; ///< The network that that one is declared equal to, if any.
  std::string role{};     ///< "hidden" for an output that is none of the model's own.
};

/// A file that holds weights of a model.
struct ExternalData {
  std::string name;
  std::string sha256;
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
  std::string version{};             ///< Of the compiler.
  std::vector<std::string> sha256{}; ///< Of each of the models' files.
  std::vector<ExternalData> externalData{};
  std::string arithmetic{};
  std::map<std::string, std::string> options{}; ///< Of the compiler, that chose the network.
  std::string roundsAt{};                       ///< A node that rounds a variable, or empty.
  bool isPiecewise = false;                     ///< It only adds, multiplies and selects.
  bool isExact = false;                         ///< It is so, and none of its weights has an error.
  bool isContinuous = false;                    ///< Wherever it is defined.
  double limit = 0; ///< If it is deployed: beyond this size, a value leaves no bounds.

  bool isDeployed() const { return arithmetic == "deployed"; }
};

Description parseDescription(std::string_view json);

/// A JSON string. Bytes that are not UTF-8 are replaced.
std::string quoteJson(std::string_view text);

} // namespace approx::runtime
