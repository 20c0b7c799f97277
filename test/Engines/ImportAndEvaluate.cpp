// Imports models and evaluates them without generating code, which takes a millisecond for each.
// A request is one line of JSON, {"model": PATH, "input": [...]}. So is its answer, which is either
// {"refusal": MESSAGE} or {"shapes": [...], "values": [...]}, with null for a value that is not
// finite. With "deployed": true, the answer also has "errors", which an engine may add to those.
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
  bool isDeployed = false;
};

bool fromJSON(const json::Value &value, Request &request, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("model", request.model) && fields.map("input", request.input) &&
         fields.mapOptional("deployed", request.isDeployed);
}

json::Array outputShapes(mlir::ModuleOp module) {
  const auto ports = module.lookupSymbol("network")->getAttrOfType<mlir::ArrayAttr>(net::kOutputs);
  json::Array shapes;
  for (const auto port : ports.getAsRange<mlir::DictionaryAttr>())
    shapes.push_back(port.getAs<mlir::DenseI64ArrayAttr>("shape").asArrayRef().vec());
  return shapes;
}

json::Array listOf(const std::vector<double> &numbers) {
  json::Array list;
  for (const double number : numbers)
    list.push_back(std::isfinite(number) ? json::Value(number) : nullptr);
  return list;
}

json::Value answer(const Request &request) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  ImportOptions options;
  options.arithmetic = request.isDeployed ? Arithmetic::Deployed : Arithmetic::Real;
  auto module = importOnnx(context, request.model, options);
  if (!module)
    return json::Object{{"refusal", llvm::toString(module.takeError())}};
  if (mlir::failed(mlir::verify(**module)))
    llvm::report_fatal_error("the importer made an invalid module");
  json::Object fields{{"shapes", outputShapes(**module)},
                      {"values", listOf(evaluate(**module, request.input))}};
  if (request.isDeployed)
    fields["errors"] = listOf(errorsAt(**module, request.input));
  return fields;
}

} // namespace
} // namespace approx::test

int main() {
  using namespace approx::test;
  const llvm::ExitOnError orExit;
  for (std::string line; std::getline(std::cin, line); llvm::outs().flush())
    llvm::outs() << answer(orExit(json::parse<Request>(line))) << '\n';
}
