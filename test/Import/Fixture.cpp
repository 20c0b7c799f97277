#include "Fixture.h"

#include "Evaluator.h"

#include <llvm/Support/FileSystem.h>
#include <mlir/IR/Verifier.h>
#include <onnx/defs/parser.h>

#include <fstream>

namespace approx::test {

onnx::ModelProto parse(const std::string &graph, int opset) {
  const std::string text =
      "<ir_version: 8, opset_import: [\"\": " + std::to_string(opset) + "]> graph " + graph;
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  if (!status.IsOK())
    throw std::invalid_argument(status.ErrorMessage());
  return model;
}

std::string readFile(const std::filesystem::path &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw std::invalid_argument("cannot read " + path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

Import::Import() {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("import-test", path))
    throw std::system_error(error);
  folder = path.str().str();
}

Import::~Import() {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

std::string Import::write(const std::string &name, const std::string &bytes) const {
  const std::filesystem::path path = folder / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string Import::loadFiles(const std::vector<std::string> &paths) {
  auto result = importOnnx(context, paths, options);
  if (!result)
    return llvm::toString(result.takeError());
  module = std::move(*result);
  if (mlir::failed(mlir::verify(*module)))
    throw std::logic_error("the importer made an invalid module");
  return "";
}

std::string Import::load(const onnx::ModelProto &model) {
  return loadFiles({write("model.onnx", model.SerializeAsString())});
}

Numbers Import::run(const onnx::ModelProto &model, const Numbers &input) {
  if (const std::string error = load(model); !error.empty())
    throw std::runtime_error(error);
  return evaluate(*module, input);
}

bool Import::uses(llvm::StringRef function) {
  llvm::SetVector<mlir::Operation *> needed;
  needed.insert(network().front().getTerminator());
  for (size_t next = 0; next < needed.size(); ++next)
    for (const mlir::Value operand : needed[next]->getOperands())
      if (mlir::Operation *op = operand.getDefiningOp())
        needed.insert(op);
  return llvm::any_of(needed, [&](mlir::Operation *op) {
    auto activation = mlir::dyn_cast<net::ActivationOp>(op);
    return activation && activation.getFunction().getFunction() == function;
  });
}

net::LinearOp Import::onlyLinear(const std::string &graph) {
  if (const std::string error = load(graph); !error.empty())
    throw std::runtime_error(error);
  auto ops = network().getOps<net::LinearOp>();
  if (!llvm::hasSingleElement(ops))
    throw std::runtime_error("the network is not one linear op");
  return *ops.begin();
}

} // namespace approx::test
