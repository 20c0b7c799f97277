// Imports models and evaluates them without generating code, which takes a millisecond for each.
// A request is one line of JSON, {"model": PATH, "input": [...]}. So is its answer, which is either
// {"refusal": MESSAGE} or {"shapes": [...], "values": [...]}, with null for a value that is not
// finite.
#include "Evaluator.h"
#include "approx/Dialect/Net/Net.h"
#include "approx/Import/Import.h"

#include <llvm/Support/JSON.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/Verifier.h>

#include <iostream>

namespace json = llvm::json;

namespace approx::test {
namespace {

struct Request {
  std::string model;
  std::vector<double> input;
};

bool fromJSON(const json::Value &value, Request &request, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("model", request.model) && fields.map("input", request.input);
}

json::Array outputShapes(mlir::ModuleOp module) {
  const auto ports = module.lookupSymbol("network")->getAttrOfType<mlir::ArrayAttr>(net::kOutputs);
  json::Array shapes;
  for (const auto port : ports.getAsRange<mlir::DictionaryAttr>())
    shapes.push_back(port.getAs<mlir::DenseI64ArrayAttr>("shape").asArrayRef().vec());
  return shapes;
}

json::Value answer(const Request &request) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  auto module = importOnnx(context, request.model, {});
  if (!module)
    return json::Object{{"refusal", llvm::toString(module.takeError())}};
  if (mlir::failed(mlir::verify(**module)))
    llvm::report_fatal_error("the importer made an invalid module");
  json::Array values;
  for (const double value : evaluate(**module, request.input))
    values.push_back(std::isfinite(value) ? json::Value(value) : nullptr);
  return json::Object{{"shapes", outputShapes(**module)}, {"values", std::move(values)}};
}

} // namespace
} // namespace approx::test

int main() {
  using namespace approx::test;
  const llvm::ExitOnError orExit;
  for (std::string line; std::getline(std::cin, line); llvm::outs().flush())
    llvm::outs() << answer(orExit(json::parse<Request>(line))) << '\n';
}
