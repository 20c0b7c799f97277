#include "Network.h"

#include "approx/Support/Table.h"

#include <llvm/Support/JSON.h>

#include <numeric>

using namespace mlir;
namespace json = llvm::json;

namespace approx {
namespace {

ElementsAttr unchangedOrder(Value value) {
  std::vector<int32_t> order(net::shapeOf(value).neurons());
  std::iota(order.begin(), order.end(), 0);
  return makeTable(value.getContext(), {std::ssize(order)}, order);
}

/// Names in a model file can be any bytes, and JSON holds only UTF-8.
std::string textOf(Attribute name) { return json::fixUTF8(cast<StringAttr>(name).getValue()); }

json::Array describeTensors(ArrayAttr tensors, StringRef fallback, int64_t size) {
  if (!tensors)
    return json::Array{json::Object{{"name", fallback}, {"shape", json::Array{size}}}};
  json::Array described;
  for (const DictionaryAttr tensor : tensors.getAsRange<DictionaryAttr>())
    described.push_back(json::Object{
        {"name", textOf(tensor.get("name"))},
        {"shape", json::Array(tensor.getAs<DenseI64ArrayAttr>("shape").asArrayRef())}});
  return described;
}

} // namespace

FailureOr<Network> Network::of(func::FuncOp function) {
  if (function.getNumArguments() != 1 || function.getNumResults() != 1 || function.isExternal())
    return function.emitError("a network takes one value and returns one");
  Network network;
  network.function = function;
  network.input = function.getArgument(0);
  network.output = function.front().getTerminator()->getOperand(0);
  network.inputOrder = unchangedOrder(network.input);
  network.outputOrder = unchangedOrder(network.output);
  for (Operation &op : function.front().without_terminator()) {
    auto reorder = dyn_cast<net::ReorderOp>(op);
    if (isa<net::LinearOp, net::ActivationOp>(op)) {
      network.layers.push_back(&op);
    } else if (reorder && reorder.getInput() == function.getArgument(0) &&
               reorder.getInput().hasOneUse()) {
      network.input = reorder;
      network.inputOrder = reorder.getOrder();
    } else if (reorder && reorder.getResult() == network.output && reorder->hasOneUse()) {
      network.output = reorder.getInput();
      network.outputOrder = inverseOrder(reorder.getOrder());
    } else {
      return op.emitError("cannot be interpreted here; run --net-prepare first");
    }
  }
  return network;
}

std::string Network::describe() const {
  json::Array models;
  if (auto names = function->getAttrOfType<ArrayAttr>(net::kModels))
    for (const Attribute name : names)
      models.push_back(textOf(name));
  int64_t linears = 0;
  int64_t neurons = 0;
  int64_t weights = 0;
  for (Operation *layer : layers) {
    auto linear = dyn_cast<net::LinearOp>(layer);
    if (!linear)
      continue;
    ++linears;
    neurons += net::shapeOf(linear).neurons();
    for (const net::TermAttr term : linear.getTerms().getAsRange<net::TermAttr>())
      weights += term.getMatrices().getNumElements();
  }
  const auto tensors = [&](StringRef name) { return function->getAttrOfType<ArrayAttr>(name); };
  return llvm::formatv(
      "{0}", json::Value(json::Object{
                 {"models", std::move(models)},
                 {"inputs", describeTensors(tensors(net::kInputs), "input", inputSize())},
                 {"outputs", describeTensors(tensors(net::kOutputs), "output", outputSize())},
                 {"layers", linears},
                 {"neurons", neurons},
                 {"weights", weights}}));
}

} // namespace approx
