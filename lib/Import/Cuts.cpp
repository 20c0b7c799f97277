#include "Cuts.h"

#include "GraphImport.h"
#include "Inputs.h"
#include "Refusal.h"
#include "formats/Array.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringMap.h>

using llvm::ArrayRef;
using llvm::StringRef;

namespace approx::importer {
namespace {

/// The place where a node lists this value as its output.
std::string &definitionOf(Graph &graph, const std::string &name, StringRef option) {
  for (GraphNode &node : graph.nodes)
    if (const auto found = llvm::find(node.outputs, name); found != node.outputs.end())
      return *found;
  for (const GraphNode &node : graph.nodes)
    if (node.name == name && !node.outputs.empty())
      refuse("{0} names the node {1}, and needs a value. Use {2}.", option, quote(name),
             shellWord(option.str() + "=" + node.outputs.front()));
  refuse("{0} names {1}, and no node computes a value of that name.\n"
         "A viewer such as Netron shows the names of each node's outputs.",
         option, quote(name));
}

const GraphInput *findInput(ArrayRef<GraphInput> inputs, StringRef name) {
  const auto *found = std::ranges::find(inputs, name, &GraphInput::name);
  return found == inputs.end() ? nullptr : found;
}

/// What a graph's outputs need of a value.
enum class Need { Nothing, Shape, Elements };

/// Whether the elements of this input surely have no bearing on the shapes of the node's outputs.
bool leavesShapesAlone(const GraphNode &node, size_t index) {
  if (llvm::is_contained({"Add", "And", "Concat", "Div", "Equal", "Gather", "MatMul", "Mul", "Or",
                          "Pow", "Sub", "Sum", "Where"},
                         node.op))
    return true;
  return index == 0 &&
         !llvm::is_contained({"Compress", "ConstantOfShape", "If", "Loop", "NonMaxSuppression",
                              "NonZero", "Range", "Scan", "Unique"},
                             node.op);
}

llvm::StringMap<Need> needsOf(const Graph &graph, Need ofOutputs) {
  llvm::StringMap<const GraphNode *> producers;
  for (const GraphNode &node : graph.nodes)
    for (const std::string &name : node.outputs)
      producers[name] = &node;
  producers.erase("");
  llvm::StringMap<Need> needs;
  std::vector<std::pair<StringRef, Need>> open;
  open.reserve(graph.outputs.size());
  for (const std::string &name : graph.outputs)
    open.emplace_back(name, ofOutputs);
  while (!open.empty()) {
    const auto [name, need] = open.back();
    open.pop_back();
    if (needs[name] >= need)
      continue;
    needs[name] = need;
    if (const GraphNode *node = producers.lookup(name))
      for (const auto [index, input] : llvm::enumerate(node->inputs)) {
        const bool readsShape = node->op == "Shape" || node->op == "Size" ||
                                (need == Need::Shape && leavesShapesAlone(*node, index));
        open.emplace_back(input, readsShape ? Need::Shape : Need::Elements);
      }
  }
  return needs;
}

/// One number fills the shape.
Tensor constantOf(const GraphInput &input, const Dims &dims, const Reals &numbers) {
  if (numbers.size() != 1 && numbers.size() != countOf(dims))
    refuse("--fix gives {0} numbers for {1}, which has the shape {2}.\n"
           "Give one for each element, or one for all.",
           numbers.size(), quote(input.name), describe(dims));
  const Tensor list = Tensor::constant(input.type, {numbers.size()}, numbers);
  return numbers.size() == 1 ? list.gathered(dims, Indices(countOf(dims))) : list.reshaped(dims);
}

/// For an input of which only the shape matters. Every table has a row 0, and 1 is a safe divisor.
Reals placeholderFor(const GraphInput &input) {
  return Reals(std::vector{input.type.isFloat() ? 1.0 : 0.0});
}

/// As an inference engine would be given them, in the input's type.
Reals parseNumbers(const GraphInput &input, StringRef text) {
  const std::optional<runtime::Array> list = runtime::parseList(text.trim());
  if (!list || list->shape.back() == 0 || list->emptyColumn > 0)
    refuse("--fix needs a list of numbers for {0}, as in {1}.", quote(input.name),
           shellWord("--fix=" + input.name + "=1,1,0"));
  Reals numbers;
  for (const double given : ArrayRef(static_cast<const double *>(list->data), list->shape.back())) {
    const double number = input.type.isFloat() ? input.type.nearest(given) : given;
    const auto isInRange = [&] {
      const auto [least, most] = input.type.range();
      // From 2^53 on, the text may have been rounded.
      return std::abs(number) < 0x1p53 && number == std::floor(number) &&
             wholeOf({number}) >= least && wholeOf({number}) <= most;
    };
    if (!std::isfinite(number) || (!input.type.isFloat() && !isInRange()))
      refuse("--fix gives {0:e} for {1}, whose type cannot hold that number.", given,
             quote(input.name));
    numbers.append({number});
  }
  return numbers;
}

/// Settles which of a model's inputs vary, and the shapes and elements of the others.
class InputChoice {
public:
  InputChoice(mlir::MLIRContext &context, const Graph &whole, const ImportOptions &options,
              const DeclaredNetwork &network)
      : context(context), whole(whole), options(options), network(network), inputs(whole.inputs) {
    for (const StringRef assignment : options.fixed)
      fix(assignment);
  }

  Graph run() {
    Graph graph = whole;
    graph.inputs.clear();
    for (const std::string &name : options.inputs)
      addNamedInput(graph, name);
    for (const GraphInput &input : inputs)
      if (options.inputs.empty() && !fixed.contains(input.name))
        graph.inputs.push_back(input);
    for (GraphInput &input : graph.inputs)
      input = withKnownSizes(input);
    symbols.merge(symbolsFrom(graph.inputs, options.inputShape));

    if (options.inputShape.empty())
      takeDeclaredSizes(graph.inputs);

    Graph shown = graph;
    for (const DeclaredTensor &hidden : network.hidden)
      shown.outputs.push_back(hidden.value);
    const llvm::StringMap<Need> needs = needsOf(shown, Need::Elements);
    for (const std::string &name : options.inputs)
      if (needs.lookup(name) != Need::Elements)
        refuse("--input names {0}, on which no output depends.", quote(name));
    for (const GraphInput &input : inputs)
      if (const Need need = needs.lookup(input.name);
          need != Need::Nothing && !findInput(graph.inputs, input.name))
        graph.weights[input.name] = [value = constantFor(input, need)] { return value; };
    return graph;
  }

private:
  void fix(StringRef assignment) {
    const auto [name, text] = assignment.rsplit('=');
    const auto input = std::ranges::find(inputs, name, &GraphInput::name);
    if (input == inputs.end())
      refuse("--fix names {0}, which is not one of its inputs. They are {1:$[, ]}.", quote(name),
             llvm::iterator_range(llvm::map_to_vector(
                 inputs, [](const GraphInput &each) { return quote(each.name); })));
    const auto [entry, isNew] = fixed.try_emplace(name, parseNumbers(*input, text));
    if (!isNew || llvm::is_contained(options.inputs, name))
      refuse("--fix and --input name {0} more than once.", quote(name));
    *input = withKnownSizes(*input);
    if (entry->second.size() > 1 && input->sizes)
      fitSizes(*input->sizes, entry->second.size());
  }

  /// The length of a list settles the last unknown size, where at most the leading one is left.
  void fitSizes(std::vector<GraphInput::Size> &sizes, int64_t length) {
    std::vector<GraphInput::Size *> unknown;
    Dims known;
    for (GraphInput::Size &size : sizes)
      if (size.value > 0)
        known.push_back(size.value);
      else
        unknown.push_back(&size);
    if (unknown.empty() || unknown.size() > (unknown.front() == sizes.data() ? 2 : 1))
      return;
    GraphInput::Size &size = *unknown.back();
    size.value = llvm::divideCeilSigned(length, countOf(known));
    if (!size.symbol.empty())
      symbols[size.symbol] = size.value;
  }

  /// A size that a property declares for an input holds for the constants that share its name.
  void takeDeclaredSizes(ArrayRef<GraphInput> variables) {
    for (const auto [input, declared] : llvm::zip(variables, network.inputs))
      if (input.sizes && input.sizes->size() == declared.shape.size())
        for (const auto [size, wanted] : llvm::zip(*input.sizes, declared.shape))
          if (size.value <= 0 && !size.symbol.empty())
            symbols.try_emplace(size.symbol, wanted);
  }

  GraphInput withKnownSizes(GraphInput input) const {
    if (input.sizes)
      for (GraphInput::Size &size : *input.sizes)
        if (size.value <= 0 && symbols.contains(size.symbol))
          size.value = symbols.at(size.symbol);
    return input;
  }

  Dims shapeOf(const GraphInput &input) const {
    const std::optional<Dims> dims = knownShape(input, symbols);
    if (!dims)
      refuse("Its input {0} has {1}, and a verifier needs every size to be known.\n"
             "Give each of its elements with --fix, or {2}.",
             quote(input.name), describeShape(input),
             input.type.isFloat() ? "export the model with fixed sizes"
                                  : "the verifier's sizes with --input-shape");
    return *dims;
  }

  Tensor constantFor(const GraphInput &input, Need need) const {
    const auto numbers = fixed.find(input.name);
    if (numbers == fixed.end() && need == Need::Elements)
      refuse("It also needs its input {0}. Give that a value, as in {1}{2}.", quote(input.name),
             shellWord("--fix=" + input.name + "=1,1,0"),
             input.type.isFloat() ? ",\nor let it vary with another --input" : "");
    return constantOf(input, shapeOf(input),
                      numbers == fixed.end() ? placeholderFor(input) : numbers->second);
  }

  void addNamedInput(Graph &graph, const std::string &name) {
    if (findInput(graph.inputs, name))
      refuse("--fix and --input name {0} more than once.", quote(name));
    if (const GraphInput *own = findInput(inputs, name))
      return graph.inputs.push_back(*own);
    definitionOf(graph, name, "--input") += " (replaced by --input)";
    const GraphInput *declared = findInput(whole.described, name);
    const auto isKnown = [](const GraphInput::Size &size) { return size.value > 0; };
    const bool suffices = declared && declared->sizes &&
                          (!options.inputShape.empty() || llvm::all_of(*declared->sizes, isKnown));
    graph.inputs.push_back(suffices ? *declared : measured(name));
  }

  /// An embedding begins with the shape of its tokens, so --input-shape suggests their unknown
  /// sizes. A wrong guess gives a value that does not have that shape, which is refused.
  void guessSizes(GraphInput &input) {
    input = withKnownSizes(input);
    if (options.inputs.size() == 1 && !input.type.isFloat() && input.sizes &&
        input.sizes->size() + 1 == options.inputShape.size())
      for (auto [size, given] : llvm::zip(*input.sizes, options.inputShape))
        if (size.value <= 0) {
          size.value = given;
          if (!size.symbol.empty())
            symbols[size.symbol] = given;
        }
  }

  /// Finds the type and shape of a value by importing the nodes before it, and drops their ops.
  GraphInput measured(const std::string &name) {
    const mlir::Location nowhere = mlir::UnknownLoc::get(&context);
    mlir::OwningOpRef<mlir::ModuleOp> scratch = mlir::ModuleOp::create(nowhere);
    const auto newVariable = [&](int64_t count) {
      return scratch->getBody()->addArgument(net::valueType(&context, {1, count}), nowhere);
    };
    Emitter emitter(newVariable(1));
    Graph before = whole;
    before.outputs = {name};
    before.inputs.clear();
    const llvm::StringMap<Need> needs = needsOf(before, Need::Shape);
    std::vector<Tensor> tensors;
    for (GraphInput &input : inputs) {
      const Need need = needs.lookup(input.name);
      if (need == Need::Nothing)
        continue;
      guessSizes(input);
      if (input.type.isFloat() && !fixed.contains(input.name)) {
        const Dims dims = shapeOf(input);
        before.inputs.push_back(input);
        tensors.push_back(Tensor::variable(newVariable(countOf(dims)), dims).withType(input.type));
      } else {
        before.weights[input.name] = [value = constantFor(input, need)] { return value; };
      }
    }
    replaceIdioms(before);
    try {
      const Tensor value = importGraph(before, tensors, emitter).front();
      std::vector<GraphInput::Size> sizes;
      for (const int64_t size : value.dims())
        sizes.push_back({size, ""});
      if (value.count() == 0)
        refuse("--input names {0}, which has no elements.", quote(name));
      return {name, value.type(), sizes};
    } catch (const NodeRefusal &refusal) {
      refuse("The file gives no shape for {0}, and node {1} before it cannot be imported:\n{2}\n"
             "Store the shapes in the model with onnx.shape_inference.infer_shapes.",
             quote(name), refusal.node, refusal.cause);
    }
  }

  mlir::MLIRContext &context;
  const Graph &whole;
  const ImportOptions &options;
  const DeclaredNetwork &network;
  /// The model's own, with the sizes that are known so far.
  std::vector<GraphInput> inputs;
  llvm::StringMap<Reals> fixed;
  Symbols symbols;
};

} // namespace

void cutAt(Graph &graph, const std::string &name) {
  graph.outputs = {definitionOf(graph, name, "--output")};
}

void chooseInputs(mlir::MLIRContext &context, Graph &graph, const ImportOptions &options,
                  const DeclaredNetwork &network) {
  if (!options.inputs.empty() || !options.fixed.empty())
    graph = InputChoice(context, graph, options, network).run();
}

} // namespace approx::importer
