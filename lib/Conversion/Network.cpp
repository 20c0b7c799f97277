#include "Network.h"

#include "approx/Activations/Activation.h"
#include "approx/Dialect/Net/Hashes.h"
#include "approx/Support/Table.h"

#include <llvm/Support/JSON.h>

using namespace mlir;
namespace json = llvm::json;

namespace approx {
namespace {

bool isLayer(Operation *op) {
  return net::hasTerms(op) || isNeuronwise(op) || isa<net::GivenOp>(op);
}

/// And selects.
bool onlyAddsAndMultiplies(Operation *layer) {
  auto activation = dyn_cast<net::ActivationOp>(layer);
  const auto facts = activation ? activations().find(activation.getFunction()) : nullptr;
  return isa<net::LinearOp, net::ProductOp>(layer) || (facts && isPiecewiseLinear(facts->pieces()));
}

/// Whether it does only that, and its stored numbers are the model's.
bool isExact(Operation *layer) {
  if (auto linear = dyn_cast<net::LinearOp>(layer))
    return !linear.getBiasRadiusAttr() &&
           llvm::all_of(linear.getTerms().getAsRange<net::TermAttr>(),
                        [](net::TermAttr term) { return term.relativeError() == 0; });
  return onlyAddsAndMultiplies(layer);
}

/// Wherever it is defined.
bool isContinuous(Operation *layer) {
  auto activation = dyn_cast<net::ActivationOp>(layer);
  const auto facts = activation ? activations().find(activation.getFunction()) : nullptr;
  return net::hasTerms(layer) ||
         (facts && !facts->jump() && !hasPiece(facts->pieces(), Bend::Steps));
}

/// Names in a model file can be any bytes, and JSON holds only UTF-8.
std::string textOf(Attribute name) { return json::fixUTF8(cast<StringAttr>(name).getValue()); }

json::Array describeTensors(ArrayAttr tensors, StringRef fallback, int64_t size) {
  if (!tensors)
    return json::Array{json::Object{{"name", fallback}, {"shape", json::Array{size}}}};
  json::Array described;
  for (const DictionaryAttr tensor : tensors.getAsRange<DictionaryAttr>()) {
    json::Object fields{
        {"name", textOf(tensor.get("name"))},
        {"shape", json::Array(tensor.getAs<DenseI64ArrayAttr>("shape").asArrayRef())}};
    for (const char *field : {"type", "omitted", "network", "original", "role"})
      if (const auto text = tensor.getAs<StringAttr>(field))
        fields[field] = textOf(text);
    described.push_back(std::move(fields));
  }
  return described;
}

json::Array describeTexts(ArrayAttr texts) {
  return texts ? json::Array(llvm::map_range(texts, textOf)) : json::Array();
}

json::Array describeFiles(ArrayAttr files) {
  json::Array described;
  for (const DictionaryAttr file : files.getAsRange<DictionaryAttr>())
    described.push_back(
        json::Object{{"name", textOf(file.get("name"))}, {"sha256", textOf(file.get("sha256"))}});
  return described;
}

} // namespace

Attribute termOf(OpOperand *use) {
  if (net::hasTerms(use->getOwner()))
    return net::termsOf(use->getOwner())[use->getOperandNumber()];
  return net::TermAttr::identity(use->get().getContext(), net::shapeOf(use->get()));
}

bool hasLevels(Operation *root) {
  const auto check = [](net::ActivationOp activation) {
    const auto facts = activations().find(activation.getFunction());
    return facts && hasLevels(facts->pieces()) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return root->walk(check).wasInterrupted();
}

FailureOr<Network> Network::of(func::FuncOp function) {
  if (function.getNumArguments() != 1 || !llvm::is_contained({1, 2}, function.getNumResults()) ||
      function.isExternal())
    return function.emitError("a network takes one value and returns one");
  Network network;
  network.function = function;
  network.input = function.getArgument(0);
  network.output = function.front().getTerminator()->getOperand(0);
  if (function.getNumResults() == 2)
    network.summary = function.front().getTerminator()->getOperand(1);
  network.inputOrder = unchangedOrder(function.getContext(), net::shapeOf(network.input).neurons());
  network.outputOrder =
      unchangedOrder(function.getContext(), net::shapeOf(network.output).neurons());
  for (Operation &op : function.front().without_terminator()) {
    auto reorder = dyn_cast<net::ReorderOp>(op);
    if (isLayer(&op)) {
      network.layers.push_back(&op);
      if (auto linear = dyn_cast<net::LinearOp>(op))
        if (auto sides = net::asMaximum(linear))
          network.maxima[linear] = std::move(*sides);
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

std::optional<Network> Network::beside(StringRef name) const {
  auto other = function->getParentOfType<ModuleOp>().lookupSymbol<func::FuncOp>(name);
  return other ? std::optional<Network>(of(other)) : std::nullopt;
}

Value Network::walkBack(Value from, Value seed, const Flow &flow) const {
  struct Arrivals {
    SmallVector<Value> values;
    SmallVector<OpOperand *> uses;
  };
  DenseMap<Value, Arrivals> arrivals;
  const auto gather = [&](Value value) -> Value {
    if (value == from)
      return seed;
    const Arrivals here = arrivals.lookup(value);
    if (here.values.empty())
      return nullptr;
    if (here.values.size() == 1 && isNeuronwise(here.uses[0]->getOwner()))
      return here.values[0];
    return flow.sum(value, here.values, here.uses);
  };
  for (Operation *layer : llvm::reverse(layers)) {
    const Value outer = gather(layer->getResult(0));
    if (const Value inner = outer ? flow.enter(layer, outer) : nullptr)
      for (OpOperand &use : layer->getOpOperands()) {
        arrivals[use.get()].values.push_back(inner);
        arrivals[use.get()].uses.push_back(&use);
      }
  }
  return gather(input);
}

SmallVector<Attribute> Network::readersOf(Value value) const {
  SmallVector<Attribute> terms;
  if (!value.hasOneUse() || !isNeuronwise(*value.user_begin()))
    for (OpOperand &use : value.getUses())
      if (isLayer(use.getOwner()))
        terms.push_back(termOf(&use));
  return terms;
}

net::ActivationOp Network::firstSteps() const {
  for (Operation *layer : layers)
    if (auto activation = dyn_cast<net::ActivationOp>(layer))
      if (const auto facts = activations().find(activation.getFunction());
          facts && hasPiece(facts->pieces(), Bend::Steps))
        return activation;
  return nullptr;
}

std::string Network::describe(ArrayAttr pictures) const {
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
  const auto list = [&](StringRef name) { return function->getAttrOfType<ArrayAttr>(name); };
  const std::optional<double> limit = net::limitAround(function);
  json::Object fields{{"version", APPROX_VERSION},
                      {"models", describeTexts(list(net::kModels))},
                      {"sha256", describeTexts(list(net::kSha256))},
                      {"arithmetic", limit ? "deployed" : "real"},
                      {"inputs", describeTensors(list(net::kInputs), "input", inputSize())},
                      {"outputs", describeTensors(list(net::kOutputs), "output", outputSize())},
                      {"pictures", pictures ? describeTensors(pictures, "", 0) : json::Array()},
                      {"layers", linears},
                      {"neurons", neurons},
                      {"weights", weights},
                      {"piecewise", llvm::all_of(layers, onlyAddsAndMultiplies)},
                      {"exact", !limit && llvm::all_of(layers, isExact)},
                      {"continuous", !limit && llvm::all_of(layers, isContinuous)}};
  if (limit)
    fields["limit"] = *limit;
  if (net::ActivationOp steps = firstSteps()) {
    const auto name = steps->getLoc()->findInstanceOf<NameLoc>();
    fields["rounds_at"] = textOf(name ? name.getName() : steps.getFunction().getFunction());
  }
  if (const ArrayAttr files = list(net::kExternalData))
    fields["external_data"] = describeFiles(files);
  if (const auto options = function->getAttrOfType<DictionaryAttr>(net::kOptions)) {
    json::Object given;
    for (const NamedAttribute option : options)
      given[option.getName().strref()] = textOf(option.getValue());
    fields["options"] = std::move(given);
  }
  return llvm::formatv("{0}", json::Value(std::move(fields)));
}

} // namespace approx
