#include "approx/Import/Import.h"

#include "Cuts.h"
#include "Declared.h"
#include "Engine.h"
#include "GraphImport.h"
#include "Inputs.h"
#include "Operators/Discrete.h"
#include "Provenance.h"
#include "Refusal.h"
#include "Summation.h"
#include "approx/Activations/Activation.h"
#include "approx/Dialect/Net/Depth.h"
#include "approx/Dialect/Net/FirstModel.h"
#include "approx/Dialect/Net/Paired.h"
#include "approx/Support/Table.h"

#include <llvm/ADT/StringExtras.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace approx {
namespace importer {
namespace {

/// One of the networks that a VNN-LIB file declares.
struct Part {
  const DeclaredNetwork *declared;
  /// Its outputs end with the hidden values.
  Graph graph;
  std::vector<Dims> shapes;
};

/// The function `@network`, while models are added to it.
class Network {
public:
  explicit Network(MLIRContext &context, Arithmetic arithmetic = Arithmetic::Real,
                   bool splitsScales = false)
      : isDeployed(arithmetic == Arithmetic::Deployed), splitsScales(splitsScales),
        builder(&context), module(ModuleOp::create(builder.getUnknownLoc())) {
    builder.setInsertionPointToEnd(module->getBody());
    function =
        func::FuncOp::create(builder, module->getLoc(), "network", builder.getFunctionType({}, {}));
    builder.setInsertionPointToEnd(function.addEntryBlock());
  }

  void add(const Graph &graph, ArrayRef<int64_t> inputShape) {
    if (!emitter) {
      arguments = addArgument(graph.inputs, inputShapes(graph.inputs, inputShape));
      for (const GraphInput &input : graph.inputs)
        argumentNames.push_back(input.name);
    }
    std::vector<Tensor> inputs = outputs.empty()
                                     ? sharedInputs(graph.inputs, argumentNames, arguments)
                                     : chainInputs(graph.inputs, outputs);
    // Whoever hands one model's output to the next must convert it.
    for (auto [tensor, declared] : llvm::zip(inputs, graph.inputs))
      tensor = converted(*emitter, tensor, declared.type, /*feedsArithmetic=*/false);
    if (graph.outputs.empty())
      refuse("It has no output. Name a value with --output.");
    outputs = importGraph(graph, inputs, *emitter);
    outputPorts.clear();
    addOutputPorts(graph, outputs, graph.outputs.size());
    outputNames = graph.outputs;
  }

  /// Inputs that another network reads too. Only one of two engines may flush a subnormal one.
  std::vector<Tensor> forSecondEngine(std::vector<Tensor> inputs) {
    for (Tensor &input : inputs)
      input = emitter->rounded(input, input.type());
    return inputs;
  }

  /// The inputs of a second network, which exceed those of the first by `differences`.
  std::vector<Tensor> shifted(ArrayRef<Tensor> inputs, ArrayRef<Tensor> differences) {
    std::vector<Tensor> sums;
    for (const auto [input, difference] : llvm::zip(inputs, differences))
      sums.push_back(emitter->sum({{input.reshaped(difference.dims())}, {difference}})
                         .withType(difference.type()));
    return forSecondEngine(std::move(sums));
  }

  /// `addChain` adds models that begin at the same inputs. Their outputs are subtracted, exactly.
  void subtract(function_ref<void()> addChain) {
    const std::vector<Tensor> first = std::exchange(outputs, {});
    const std::vector<std::string> names = outputNames;
    const SmallVector<Attribute> ports = outputPorts;
    arguments = forSecondEngine(arguments);
    addChain();
    const std::vector<Tensor> second = matchedOutputs(outputNames, outputs, names, first);
    outputPorts = ports;
    emitter->setLocation(names.front());
    outputs = {emitter->sum({{joined(first)}, {joined(second), Tensor::scalar({-1})}})};
  }

  /// Gives the inputs of all the parts, one after another.
  std::vector<Tensor> addArgument(ArrayRef<Part> parts) {
    std::vector<GraphInput> inputs;
    std::vector<Dims> shapes;
    std::vector<const DeclaredNetwork *> owners;
    for (const Part &part : parts) {
      llvm::append_range(inputs, part.graph.inputs);
      llvm::append_range(shapes, part.shapes);
      owners.resize(inputs.size(), parts.size() > 1 ? part.declared : nullptr);
    }
    return addArgument(inputs, shapes, owners);
  }

  /// Its outputs follow those of the parts before it.
  void addBeside(const Part &part, ArrayRef<Tensor> inputs, bool isAlone) {
    if (part.graph.outputs.empty())
      refuse("It has no output. Name a value with --output.");
    const std::vector<Tensor> results = importGraph(part.graph, inputs, *emitter);
    checkOutputShapes(part.graph, results, *part.declared);
    addOutputPorts(part.graph, results, part.declared->outputs.size(),
                   isAlone ? nullptr : part.declared);
    llvm::append_range(outputs, results);
  }

  /// Whether its one output has rows and columns, and at most three channels.
  bool makesPicture() const {
    if (outputs.size() != 1)
      return false;
    const ArrayRef<int64_t> dims = outputs.front().dims();
    return dims.size() >= 3 && (dims[dims.size() - 3] <= 3 || dims.back() <= 3);
  }

  /// Holds the first model of a chain on its own too, so that a report can show its images.
  void addFirstModel(const Graph &graph, ArrayRef<int64_t> inputShape) {
    Network first(*builder.getContext());
    first.add(graph, inputShape);
    const OwningOpRef<ModuleOp> alone = first.finish();
    first.function.setName(net::kFirstModel);
    first.function->moveAfter(function);
  }

  OwningOpRef<ModuleOp> finish() {
    emitter->setLocation(cast<DictionaryAttr>(outputPorts.front()).getAs<StringAttr>("name"));
    const Tensor flat = joined(outputs);
    const int64_t total = flat.count();
    const Value result = emitter->arrange(flat, total);
    emitter->requireNoInfinities(Tensor::variable(result, {total}));
    const std::optional<Tensor> logits =
        outputs.size() == 1 ? emitter->logitsOf(outputs.front()) : std::nullopt;
    const Value ranked = logits ? emitter->arrange(*logits, total) : Value();
    func::ReturnOp::create(builder, result.getLoc(), result);
    function.setType(
        builder.getFunctionType(function.front().getArgumentTypes(), result.getType()));
    function->setAttr(net::kOutputs, builder.getArrayAttr(outputPorts));
    if (ranked)
      addLogits(ranked);
    // A model may compute a value only to ask for its shape.
    for (auto each : module->getOps<func::FuncOp>())
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(each.front())))
        if (op.use_empty() && !isa<func::ReturnOp>(op))
          op.erase();
    if (isDeployed)
      addErrors();
    return std::move(module);
  }

  const bool isDeployed;
  const bool splitsScales;

private:
  void addErrors() {
    double limit = std::numeric_limits<double>::max();
    for (auto each : module->getOps<func::FuncOp>())
      limit = std::min(limit, addErrorsOfSums(each));
    module.get()->setAttr(net::kLimit, builder.getF64FloatAttr(limit));
  }

  /// These outputs, flat and one after another.
  Tensor joined(std::vector<Tensor> tensors) {
    int64_t total = 0;
    for (Tensor &tensor : tensors) {
      total += tensor.count();
      if (isDeployed && tensor.isConstant())
        tensor = asHeld(tensor);
    }
    if (total == 0)
      refuse("Its outputs have no elements, so there is nothing to verify.");
    return emitter->pick(tensors, {total}, countingUp(total));
  }

  /// A copy of the network that returns this value.
  void addLogits(Value logits) {
    IRMapping copies;
    func::FuncOp copy = function.clone(copies);
    copy.setName("logits");
    copy.front().getTerminator()->setOperand(0, copies.lookup(logits));
    module->push_back(copy);
  }

  /// `owner` is null unless there are several networks.
  Attribute port(const std::string &name, ArrayRef<int64_t> dims, const DeclaredNetwork *owner,
                 ArrayRef<NamedAttribute> more) {
    NamedAttrList fields(more);
    fields.set("name", builder.getStringAttr(owner ? owner->name + "." + name : name));
    fields.set("shape", builder.getDenseI64ArrayAttr(dims));
    if (owner)
      fields.set("network", builder.getStringAttr(owner->name));
    if (owner && !owner->equalTo.empty())
      fields.set("original", builder.getStringAttr(owner->equalTo));
    return fields.getDictionary(builder.getContext());
  }

  void addOutputPorts(const Graph &graph, ArrayRef<Tensor> results, size_t firstHidden,
                      const DeclaredNetwork *owner = nullptr) {
    for (const auto [index, name, result] : llvm::enumerate(graph.outputs, results)) {
      NamedAttrList notes;
      if (!graph.omittedLabel.empty())
        notes.set("omitted", builder.getStringAttr(graph.omittedLabel));
      if (isDeployed)
        notes.set("type", builder.getStringAttr(result.type().isFloat() ? result.type().name()
                                                                        : "integer"));
      if (index >= firstHidden)
        notes.set("role", builder.getStringAttr("hidden"));
      outputPorts.push_back(port(name, result.dims(), owner, notes.getAttrs()));
    }
  }

  std::vector<Tensor> addArgument(ArrayRef<GraphInput> inputs, ArrayRef<Dims> shapes,
                                  ArrayRef<const DeclaredNetwork *> owners = {}) {
    int64_t total = 0;
    for (const Dims &dims : shapes)
      total += countOf(dims);
    const BlockArgument argument = function.front().addArgument(
        net::valueType(builder.getContext(), {1, total}), function.getLoc());
    const Tensor flat = Tensor::variable(argument, {total});
    emitter = std::make_unique<Emitter>(argument);
    emitter->splitsScales = splitsScales;
    emitter->isDeployed = isDeployed;

    SmallVector<Attribute> ports;
    std::vector<Tensor> tensors;
    int64_t first = 0;
    for (const auto [index, input, dims] : llvm::enumerate(inputs, shapes)) {
      ports.push_back(port(input.name, dims, owners.empty() ? nullptr : owners[index],
                           {{"type", builder.getStringAttr(input.type.name())}}));
      emitter->setLocation(input.name);
      const Tensor given = emitter->pick(flat, dims, stridedIndices(dims, stridesOf(dims), first));
      tensors.push_back(emitter->rounded(given, input.type).withType(input.type));
      first += countOf(dims);
    }
    function->setAttr(net::kInputs, builder.getArrayAttr(ports));
    return tensors;
  }

  OpBuilder builder;
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  std::unique_ptr<Emitter> emitter;
  std::vector<Tensor> arguments;
  std::vector<std::string> argumentNames;
  std::vector<Tensor> outputs;
  std::vector<std::string> outputNames;
  SmallVector<Attribute> outputPorts;
};

Part partFor(MLIRContext &context, const DeclaredNetwork &declared, const Model &model,
             const ImportOptions &options) {
  // A new option does not compile until it is applied here too.
  const auto &[inputShape, cut, inputs, fixed, arithmetic, subtracted] = options;
  Graph graph = *model.graph;
  if (inputs.empty() && fixed.empty())
    freeStoredInputs(graph, model, declared);
  if (!cut.empty())
    cutAt(graph, cut);
  chooseInputs(context, graph, options, declared);
  replaceIdioms(graph);
  // A predicted class stays if it is declared.
  if (cut.empty() && declared.outputs.size() == model.graph->outputs.size()) {
    graph.outputs = model.graph->outputs;
    graph.omittedLabel.clear();
  }
  std::vector<Dims> shapes = declaredShapes(graph, declared, inputShape);
  addHiddenOutputs(graph, *model.graph, declared);
  return {&declared, std::move(graph), std::move(shapes)};
}

/// Whether they are two networks with as many inputs of the same sizes.
bool mayBeTied(ArrayRef<Part> parts) {
  return parts.size() == 2 &&
         llvm::equal(parts[0].shapes, parts[1].shapes,
                     [](const Dims &a, const Dims &b) { return countOf(a) == countOf(b); });
}

/// Adds `net::kTied` to the module that these parts have been imported into.
void addTied(ModuleOp module, ArrayRef<Part> parts, Arithmetic arithmetic) {
  Network network(*module.getContext(), arithmetic);
  const std::vector<Tensor> inputs = network.addArgument(parts);
  const ArrayRef<Tensor> first = ArrayRef(inputs).take_front(parts[0].shapes.size());
  network.addBeside(parts[0], first, /*isAlone=*/false);
  network.addBeside(parts[1], network.shifted(first, ArrayRef(inputs).drop_front(first.size())),
                    /*isAlone=*/false);
  const OwningOpRef<ModuleOp> apart = network.finish();
  if (net::limitAround(*apart) < net::limitAround(module))
    module->setAttr(net::kLimit, (*apart)->getAttr(net::kLimit));
  auto tied = (*apart).lookupSymbol<func::FuncOp>("network");
  tied.setName(net::kTied);
  tied->setAttr(net::kCompares, UnitAttr::get(module.getContext()));
  tied->moveBefore(module.getBody(), module.getBody()->end());
}

std::string indented(StringRef lines) {
  std::string text;
  for (const StringRef line : llvm::split(lines, '\n'))
    text += ("\n  " + line).str();
  return text;
}

/// `models` ends with the one that holds the node.
std::string explain(const NodeRefusal &refusal, ArrayRef<Model> models,
                    const ImportOptions &options) {
  std::string text = "cannot verify node " + refusal.node + indented(refusal.cause);
  if (!refusal.cut.empty() && options.subtracted == 0) {
    text += "\nnote: everything before this node is supported. To verify that part:\n  approx-opt ";
    for (const Model &model : models)
      text += shellWord(model.file.path) + " ";
    if (!options.inputShape.empty())
      text += llvm::formatv("--input-shape={0:$[,]} ", llvm::iterator_range(options.inputShape));
    for (const std::string &name : options.inputs)
      text += shellWord("--input=" + name) + " ";
    for (const std::string &assignment : options.fixed)
      text += shellWord("--fix=" + assignment) + " ";
    if (options.arithmetic == Arithmetic::Deployed)
      text += "--arithmetic=deployed ";
    text += shellWord("--output=" + refusal.cut);
  }
  if (refusal.others.size() == 1)
    text += "\nnote: 1 more node is unsupported: " + refusal.others.front();
  if (refusal.others.size() > 1)
    text += llvm::formatv("\nnote: {0} more nodes are unsupported:{1}", refusal.others.size(),
                          indented(llvm::join(refusal.others, "\n")));
  return text;
}

std::string explain(const Refusal &refusal) {
  return "cannot import this model" + indented(refusal.what());
}

llvm::Error errorIn(StringRef path, const std::string &message) {
  return llvm::createStringError(printable(path) + ": error: " + message);
}

/// Whether folding could round a weight or a bias whose error the network would magnify too much.
bool scalesDeepLayers(func::FuncOp network) {
  return llvm::any_of(net::findDeepLayers(network.front(), isStraight), [](Operation *layer) {
    auto linear = dyn_cast<net::LinearOp>(layer);
    return linear &&
           llvm::any_of(linear.getTerms().getAsRange<net::TermAttr>(), [&](net::TermAttr term) {
             return term.isDiagonal() && (linear.getBias() || !isWhole(term.getMatrices()));
           });
  });
}

/// `fill` adds the models, and keeps `begun` as the chain that ends with the one in hand.
/// `complete` may add to the module.
llvm::Expected<OwningOpRef<ModuleOp>>
importWith(MLIRContext &context, ArrayRef<Model> models, const ImportOptions &options,
           function_ref<void(Network &, ArrayRef<Model> &begun)> fill,
           function_ref<void(ModuleOp)> complete = nullptr) {
  if (models.empty())
    return llvm::createStringError("error: no model was named. Name an ONNX file.");
  context.loadDialect<net::NetDialect, func::FuncDialect>();
  const Provenance provenance(context, models);
  ArrayRef<Model> begun;
  std::string message;
  try {
    Network network(context, options.arithmetic);
    fill(network, begun);
    OwningOpRef<ModuleOp> module = network.finish();
    if (!network.isDeployed && scalesDeepLayers(module->lookupSymbol<func::FuncOp>("network"))) {
      Network unfolded(context, options.arithmetic, /*splitsScales=*/true);
      begun = {};
      fill(unfolded, begun);
      const OwningOpRef<ModuleOp> twins = unfolded.finish();
      for (auto twin : llvm::make_early_inc_range(twins.get().getOps<func::FuncOp>())) {
        twin.setName((twin.getName() + net::kUnfolded).str());
        twin->moveBefore(module->getBody(), module->getBody()->end());
      }
    }
    if (complete)
      complete(*module);
    provenance.recordOn(module->lookupSymbol("network"), options);
    return module;
  } catch (const NodeRefusal &refusal) {
    message = explain(refusal, begun, options);
  } catch (const Refusal &refusal) {
    message = explain(refusal);
  }
  return errorIn(begun.back().file.path, message);
}

} // namespace
} // namespace importer

llvm::Expected<std::vector<Model>> readModels(ArrayRef<std::string> paths) {
  using namespace importer;
  std::vector<Model> models;
  for (const std::string &path : paths) {
    try {
      models.push_back(readModel(path));
    } catch (const Refusal &refusal) {
      return errorIn(path, explain(refusal));
    }
  }
  return models;
}

llvm::Expected<OwningOpRef<ModuleOp>> importModels(MLIRContext &context, ArrayRef<Model> models,
                                                   const ImportOptions &options) {
  using namespace importer;
  return importWith(context, models, options, [&](Network &network, ArrayRef<Model> &begun) {
    const auto addChain = [&](ArrayRef<Model> chain, bool mayShowPictures) {
      for (const auto [index, model] : llvm::enumerate(chain)) {
        begun = chain.take_front(index + 1);
        Graph graph = *model.graph;
        if (begun.size() == chain.size() && !options.output.empty())
          cutAt(graph, options.output);
        if (index == 0)
          chooseInputs(context, graph, options);
        replaceIdioms(graph);
        network.add(graph, options.inputShape);
        if (index == 0 && chain.size() > 1 && mayShowPictures && network.makesPicture())
          network.addFirstModel(graph, options.inputShape);
      }
    };
    addChain(models.drop_back(options.subtracted), !network.splitsScales);
    if (options.subtracted > 0)
      network.subtract([&] { addChain(models.take_back(options.subtracted), false); });
  });
}

llvm::Expected<OwningOpRef<ModuleOp>> importNetworks(MLIRContext &context, ArrayRef<Model> models,
                                                     ArrayRef<DeclaredNetwork> networks,
                                                     const ImportOptions &options) {
  using namespace importer;
  std::vector<Part> parts;
  const auto fill = [&](Network &network, ArrayRef<Model> &begun) {
    parts.clear();
    for (const DeclaredNetwork &declared : networks) {
      begun = models.slice(declared.model, 1);
      checkIsEqual(declared, networks, models);
      parts.push_back(partFor(context, declared, begun.front(), options));
    }
    const std::vector<Tensor> inputs = network.addArgument(parts);
    ArrayRef<Tensor> rest = inputs;
    for (const Part &part : parts) {
      begun = models.slice(part.declared->model, 1);
      network.addBeside(part, rest.take_front(part.shapes.size()), parts.size() == 1);
      rest = rest.drop_front(part.shapes.size());
    }
  };
  return importWith(context, models, options, fill, [&](ModuleOp module) {
    if (mayBeTied(parts))
      addTied(module, parts, options.arithmetic);
  });
}

bool importsAsUsual(ArrayRef<Model> models, ArrayRef<DeclaredNetwork> networks,
                    const ImportOptions &options) try {
  using namespace importer;
  if (networks.size() != 1 || !networks.front().hidden.empty() || !options.inputs.empty() ||
      !options.fixed.empty())
    return false;
  MLIRContext unused(MLIRContext::Threading::DISABLED); // Only those two options need one.
  const Part part = partFor(unused, networks.front(), models.front(), options);
  Graph usual = *models.front().graph;
  replaceIdioms(usual);
  return part.shapes == inputShapes(usual.inputs, options.inputShape) &&
         (!options.output.empty() || part.graph.outputs == usual.outputs);
} catch (const importer::Refusal &) {
  return false;
}

llvm::Expected<OwningOpRef<ModuleOp>> importOnnx(MLIRContext &context, ArrayRef<std::string> paths,
                                                 const ImportOptions &options) {
  llvm::Expected<std::vector<Model>> models = readModels(paths);
  if (!models)
    return models.takeError();
  return importModels(context, *models, options);
}

} // namespace approx
