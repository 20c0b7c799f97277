// Writes small models to a temporary folder, and imports them.
#pragma once

#include "approx/Dialect/Net/Net.h"
#include "approx/Import/Import.h"

#include <gmock/gmock.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <onnx/onnx_pb.h>

#include <filesystem>

namespace approx::test {

using Numbers = std::vector<double>;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

inline auto near(const Numbers &expected) {
  return testing::Pointwise(testing::DoubleNear(1e-12), expected);
}

/// `graph` is in ONNX's textual syntax, from its inputs on. Functions may follow it.
onnx::ModelProto parse(const std::string &graph, int opset = 17);
std::string readFile(const std::filesystem::path &path);

class Import : public testing::Test {
protected:
  Import();
  ~Import() override;

  /// Returns the file's path.
  std::string write(const std::string &name, const std::string &bytes) const;

  /// Returns the error, or nothing if `module` now holds a valid network.
  std::string loadFiles(const std::vector<std::string> &paths);
  std::string load(const onnx::ModelProto &model);
  std::string load(const std::string &graph, int opset = 17) { return load(parse(graph, opset)); }

  /// Loads a model that must be accepted, and evaluates it.
  Numbers run(const onnx::ModelProto &model, const Numbers &input);
  Numbers run(const std::string &graph, const Numbers &input, int opset = 17) {
    return run(parse(graph, opset), input);
  }

  mlir::func::FuncOp network() { return module->lookupSymbol<mlir::func::FuncOp>("network"); }
  /// Whether the outputs depend on an activation of this name.
  bool uses(llvm::StringRef function);
  /// Loads a model that must be accepted, and must be a single linear op apart from reorders.
  net::LinearOp onlyLinear(const std::string &graph);

  std::filesystem::path folder;
  ImportOptions options;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

inline net::TermAttr firstTerm(net::LinearOp op) {
  return mlir::cast<net::TermAttr>(op.getTerms()[0]);
}

} // namespace approx::test
