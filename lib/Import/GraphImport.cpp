#include "GraphImport.h"

#include "Cases.h"
#include "Engine.h"
#include "Operators/Elementwise.h"
#include "Operators/Integers.h"
#include "Operators/Table.h"
#include "Stored.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/SaveAndRestore.h>

using llvm::ArrayRef;

namespace approx::importer {
namespace {

struct NamedValue {
  /// Absent until it is computed or decoded, after its last use, and if its node failed.
  std::optional<Tensor> tensor;
  const StoredTensor *weight = nullptr;
  const GraphNode *producer = nullptr;
  /// Whether it depends on the network's input. Known even if its node failed.
  bool varies = false;
  bool failed = false;
  int64_t usesLeft = 0;
  bool feedsArithmetic = false;
  /// The constant a, if this is Div(1, a).
  std::optional<Tensor> divisor{};
  /// If it was imported by cases. It gets a tensor only for a node that needs one.
  SharedCases cases{};
};

bool isVariable(const std::optional<Tensor> &x) { return x && !x->isConstant(); }
bool isGiven(const std::string &name) { return !name.empty(); }
auto given(ArrayRef<std::string> names) { return llvm::make_filter_range(names, isGiven); }

/// Whether each element of its result is one of an input's.
bool onlyMoves(const GraphNode &node) {
  return llvm::is_contained({"Clip",    "Concat",         "DepthToSpace", "Expand",    "Flatten",
                             "Gather",  "GatherElements", "GatherND",     "ScatterND", "Identity",
                             "Max",     "MaxPool",        "Min",          "ReduceMax", "ReduceMin",
                             "Reshape", "Slice",          "SpaceToDepth", "Split",     "Squeeze",
                             "Tile",    "Transpose",      "Unsqueeze"},
                            node.op);
}

bool namesItsType(const GraphNode &node) {
  return llvm::is_contained(
      {"Cast", "CastLike", "DequantizeLinear", "If", "Loop", "OneHot", "Scan", "Switch"}, node.op);
}

/// The type of the variable integers that it computes with, if any. Refuses arithmetic that is not
/// real arithmetic up to overflow, as a quotient is not.
std::optional<ElementType> integerArithmeticOf(const GraphNode &node, const Operands &inputs) {
  if (onlyMoves(node) || namesItsType(node) ||
      llvm::is_contained({"And", "ArgMax", "ArgMin", "ArrayFeatureExtractor", "Equal", "Greater",
                          "GreaterOrEqual", "Less", "LessOrEqual", "Not", "Or", "Range", "Shape",
                          "Size", "Where", "Xor"},
                         node.op))
    return std::nullopt;
  for (const auto [name, input] : llvm::zip(node.inputs, inputs)) {
    if (!input || input->isConstant() || input->type().isFloat())
      continue;
    if (input->type() == kBool || !llvm::is_contained({"Abs", "Add", "Mul", "Neg", "Sub"}, node.op))
      refuse("It computes with the integers of {0}, which depend on the model's input.\n"
             "Cast them to a float type first.",
             quote(name));
    return input->type();
  }
  return std::nullopt;
}

/// ONNX's operators give floats of their first float input's type, but for those that name another.
Tensor typed(const Tensor &result, const GraphNode &node, const Operands &inputs) {
  if (!result.type().isFloat() || namesItsType(node))
    return result;
  const size_t data = node.op == "Where" ? 1 : 0;
  if (const std::optional<Tensor> first = data < inputs.size() ? inputs[data] : std::nullopt;
      first && !result.isConstant() && (data == 1 || onlyMoves(node)))
    return result.withType(first->type());
  if (node.domain == "ai.onnx.ml" && node.op != "ArrayFeatureExtractor")
    return result.withType(kFloat32);
  for (const std::optional<Tensor> &input : inputs)
    if (input && input->type().isFloat())
      return result.withType(input->type());
  return result;
}

class GraphImporter {
public:
  GraphImporter(const Graph &graph, ArrayRef<Tensor> inputs, Emitter &emitter)
      : graph(graph), emitter(emitter) {
    for (const auto &[name, weight] : graph.weights)
      define(name).weight = &weight;
    for (const auto [input, tensor] : llvm::zip(graph.inputs, inputs))
      define(input.name) = {.tensor = tensor, .varies = !tensor.isConstant()};
    for (const GraphNode &node : graph.nodes)
      for (const std::string &name : given(node.outputs))
        define(name).producer = &node;
  }

  std::vector<Tensor> run() {
    const std::vector<const GraphNode *> nodes = neededNodes();
    for (const std::string &name : graph.outputs)
      ++lookUp(name).usesLeft;
    for (const GraphNode *node : nodes)
      for (const std::string &name : given(node->inputs)) {
        ++lookUp(name).usesLeft;
        lookUp(name).feedsArithmetic |= node->op != "Cast" && node->op != "CastLike";
      }
    for (const GraphNode *node : nodes)
      visit(*node);
    if (refusal)
      throw NodeRefusal(*refusal);
    std::vector<Tensor> outputs;
    outputs.reserve(graph.outputs.size());
    for (const std::string &name : graph.outputs)
      requireNoBorder(outputs.emplace_back(take(name)), name);
    return outputs;
  }

private:
  NamedValue &define(const std::string &name) {
    const auto [entry, isNew] = values.try_emplace(name);
    if (!isNew)
      refuse("It defines the value {0} twice. Export the model again.", quote(name));
    return entry->second;
  }

  NamedValue &lookUp(const std::string &name) {
    const auto found = values.find(name);
    if (found == values.end())
      refuse("It uses the value {0}, which nothing defines. Export the model again.", quote(name));
    return found->second;
  }

  /// The roots and all that they depend on, each after its inputs. A graph can be too deep for
  /// recursion.
  std::vector<const GraphNode *> withDependencies(ArrayRef<const GraphNode *> roots) {
    std::vector<const GraphNode *> order;
    llvm::DenseMap<const GraphNode *, bool> isFinished;
    std::vector<std::pair<const GraphNode *, size_t>> path;
    const auto enter = [&](const GraphNode *node) {
      if (!node)
        return;
      const auto [entry, isNew] = isFinished.try_emplace(node, false);
      if (isNew)
        path.emplace_back(node, 0);
      else if (!entry->second)
        refuse("Its node {0} depends on itself. Export the model again.", quote(node->name));
    };
    for (const GraphNode *root : roots)
      for (enter(root); !path.empty();) {
        const auto [node, next] = path.back();
        ++path.back().second;
        if (next == node->inputs.size()) {
          isFinished[node] = true;
          order.push_back(node);
          path.pop_back();
        } else if (isGiven(node->inputs[next])) {
          enter(lookUp(node->inputs[next]).producer);
        }
      }
    return order;
  }

  /// In the file's order, where that is a valid one.
  std::vector<const GraphNode *> neededNodes() {
    std::vector<const GraphNode *> roots;
    roots.reserve(graph.outputs.size());
    for (const std::string &name : graph.outputs)
      roots.push_back(lookUp(name).producer);
    std::vector<const GraphNode *> nodes = withDependencies(roots);
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): they share one array.
    llvm::sort(nodes);
    return withDependencies(nodes);
  }

  /// One use of a value. The last one frees it.
  Tensor take(const std::string &name) {
    NamedValue &value = lookUp(name);
    if (value.cases && !value.tensor)
      value.tensor = asVariable(emitter, *value.cases);
    if (!value.tensor && !value.weight)
      refuse("The output {0} of node {1} is not supported.", quote(name),
             quote(value.producer->name));
    Tensor tensor = value.tensor ? *value.tensor : (*value.weight)();
    value.tensor = --value.usesLeft > 0 ? std::optional(tensor) : std::nullopt;
    if (value.usesLeft <= 0)
      value.cases.reset();
    return tensor;
  }

  /// Takes the node's inputs. If it has imported the node by cases, it returns none.
  std::optional<Operands> takeInputs(const GraphNode &node, const Operator &op) {
    Operands inputs;
    llvm::SmallVector<SharedCases> cases;
    for (const std::string &name : node.inputs) {
      cases.push_back(isGiven(name) ? lookUp(name).cases : nullptr);
      inputs.push_back(isGiven(name) && !cases.back() ? std::optional(take(name)) : std::nullopt);
    }
    const SharedCases result = importByCases(node, inputs, cases, [&](const Operands &constants) {
      Node view(node, constants, graph.opsets.at(""), emitter);
      const std::optional<Tensor> output = op.import(view).tensors.front();
      view.requireAllRead();
      if (!output)
        refuse("Its output is not supported.");
      return typed(*output, node, constants);
    });
    if (!result) {
      for (auto [name, input, given] : llvm::zip(node.inputs, inputs, cases))
        input = given ? take(name) : input;
      const auto varies = llvm::map_to_vector(inputs, isVariable);
      if (const std::optional<std::string> cause = whyUnsupported(node, &op, varies))
        throw Refusal(*cause);
      return inputs;
    }
    for (const auto [name, given] : llvm::zip(node.inputs, cases))
      if (given && --lookUp(name).usesLeft == 0)
        lookUp(name).cases.reset();
    NamedValue &output = lookUp(node.outputs.front());
    output.tensor = commonConstant(*result);
    output.cases = output.tensor ? nullptr : result;
    output.varies = !output.tensor;
    return std::nullopt;
  }

  void import(const GraphNode &node, const Operator &op) {
    emitter.setLocation(node.name);
    std::optional<Operands> taken = takeInputs(node, op);
    if (!taken)
      return;
    Operands &inputs = *taken;
    const std::optional<ElementType> integers = integerArithmeticOf(node, inputs);
    for (std::optional<Tensor> &input : inputs)
      if (integers && input)
        input = input->withType(kFloat64);
    // A constant that is folded has a recipe for what an engine holds of it. No recipe covers the
    // places of a Resize's samples.
    const bool mayRound = emitter.isDeployed && !integers;
    const bool needsErrors =
        llvm::any_of(inputs, isVariable) ||
        (llvm::is_contained({"Resize", "Upsample"}, node.op) && !roundsNothing(node));
    Outputs outputs = emit(node, op, inputs, mayRound && needsErrors);
    if (mayRound && !needsErrors && llvm::any_of(outputs.tensors, isVariable))
      outputs = emit(node, op, inputs, /*rounds=*/true);
    for (const auto [index, name, tensor] :
         llvm::zip(llvm::seq(INT_MAX), node.outputs, outputs.tensors))
      if (isGiven(name) && tensor) {
        lookUp(name).tensor =
            integers ? asIntegers(emitter, *tensor, *integers)
                     : withRecipe(typed(*tensor, node, inputs), node, op, inputs, index);
        lookUp(name).varies = !tensor->isConstant();
        if (const std::optional<Tensor> dividend = node.op == "Div" ? inputs[0] : std::nullopt;
            dividend && tensor->isConstant() && uniformValue(*dividend) == 1)
          lookUp(name).divisor = inputs[1];
      }
  }

  Outputs emit(const GraphNode &node, const Operator &op, Operands inputs, bool rounds) {
    for (std::optional<Tensor> &input : inputs)
      if (rounds && input && input->isConstant())
        input = asHeld(*input);
    const llvm::SaveAndRestore during(emitter.rounding,
                                      rounds ? roundingOf(node, inputs) : std::nullopt);
    Node view(node, std::move(inputs), graph.opsets.at(""), emitter);
    for (const std::string &name : given(node.outputs))
      view.feedsArithmetic |= lookUp(name).feedsArithmetic;
    Outputs outputs = op.import(view);
    view.requireAllRead();
    return outputs;
  }

  /// Lets output `index` of a node, if it is a constant, be computed again as an engine would.
  Tensor withRecipe(Tensor output, const GraphNode &node, const Operator &op,
                    const Operands &inputs, int index) {
    if (!output.isConstant() || !output.type().isFloat() || inputs.empty())
      return output;
    // Its last step may only have moved what it computed, and so says that nothing was rounded.
    if (!roundsNothing(node))
      output = output.withoutStored();
    std::vector<Tensor> read;
    for (const std::optional<Tensor> &input : inputs)
      if (input)
        read.push_back(*input);
    const auto compute = recipeOf(node, op, inputs, index);
    // onnxruntime may rewrite (1 / a) * b as b / a.
    for (const size_t side : {0, 1})
      if (const std::optional<Tensor> divisor =
              node.op == "Mul" ? lookUp(node.inputs[side]).divisor : std::nullopt) {
        GraphNode division;
        division.op = "Div";
        division.inputs = node.inputs;
        const auto divide =
            recipeOf(division, *findOperator(division), {inputs[1 - side], divisor}, 0);
        return output.withStored(
            [=, type = output.type()] {
              return combineConstants(type, compute(), divide(), hullOf);
            },
            read);
      }
    return output.withStored(compute, read);
  }

  std::function<Tensor()> recipeOf(const GraphNode &node, const Operator &op,
                                   const Operands &inputs, int index) const {
    return [node, &op, inputs, index, opset = graph.opsets.at(""), &emit = emitter] {
      return storedResult(node, inputs, [&](Operands operands) {
        Node view(node, std::move(operands), opset, emit);
        const std::optional<Tensor> result = op.import(view).tensors[index];
        if (!result || !result->isConstant())
          refuseDisputedChoice();
        return typed(*result, node, inputs);
      });
    };
  }

  /// Carries on after a failure, so that one run finds every unsupported node.
  void visit(const GraphNode &node) {
    llvm::SmallVector<bool> varies;
    bool isBlocked = false;
    bool hasCases = false;
    for (const std::string &name : node.inputs) {
      varies.push_back(isGiven(name) && lookUp(name).varies);
      isBlocked |= isGiven(name) && lookUp(name).failed;
      hasCases |= isGiven(name) && lookUp(name).cases;
    }
    const Operator *op = findOperator(node);
    // In each case, such an input may be a constant.
    if (const std::optional<std::string> cause =
            whyUnsupported(node, op, hasCases ? ArrayRef<bool>() : varies)) {
      record(node, *cause);
    } else if (!isBlocked) {
      try {
        return import(node, *op);
      } catch (const Refusal &error) {
        record(node, error.what());
      }
    }
    for (const std::string &name : given(node.outputs)) {
      lookUp(name).failed = true;
      lookUp(name).varies =
          llvm::is_contained(varies, true) && (!op || op->variables != Variables::ShapeOnly);
    }
  }

  void record(const GraphNode &node, const std::string &cause) {
    // An idiom keeps the name of the node that it replaced, which had one of these operators.
    const bool isIdiom = node.domain == kIdiomDomain;
    const std::string domain = isIdiom ? "" : node.domain;
    const auto opset = graph.opsets.find(domain);
    std::string description = llvm::formatv(
        "{0} ({1}{2}, opset {3})", quote(node.name), domain.empty() ? "" : printable(domain) + ".",
        isIdiom ? "Where or Mul" : printable(node.op),
        opset == graph.opsets.end() ? "unknown" : std::to_string(opset->second));
    if (refusal)
      return refusal->others.push_back(std::move(description));
    NodeRefusal &first = refusal.emplace();
    first.node = std::move(description);
    first.cause = cause;
    for (const std::string &name : given(node.inputs))
      if (first.cut.empty() && lookUp(name).varies && lookUp(name).producer)
        first.cut = name;
  }

  const Graph &graph;
  Emitter &emitter;
  llvm::StringMap<NamedValue> values;
  std::optional<NodeRefusal> refusal;
};

} // namespace

std::vector<Tensor> importGraph(const Graph &graph, ArrayRef<Tensor> inputs, Emitter &emitter) {
  return GraphImporter(graph, inputs, emitter).run();
}

} // namespace approx::importer
