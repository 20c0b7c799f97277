// Recurrent layers, unrolled. Every step has the same tables and kernels, which are stored once.
#include "Elementwise.h"
#include "Products.h"
#include "Sequences.h"
#include "Table.h"

namespace approx::importer {
namespace {

using Names = std::vector<std::string>;

/// The hidden state, and an LSTM's cell. Each is [batch][hidden].
using State = std::vector<Tensor>;

/// One direction of a layer.
struct Cell {
  Emitter &emit;
  // For each gate, [input][hidden], [hidden][hidden], and twice [hidden].
  std::vector<Tensor> onInput{};
  std::vector<Tensor> onState{};
  std::vector<Tensor> inputBias{};
  std::vector<Tensor> stateBias{};
  std::vector<Tensor> peepholes{}; ///< Of an LSTM, if it has any.
  Names functions{};

  Tensor fromState(size_t gate, const Tensor &h) const {
    return emit.sum({{product(emit, h, onState[gate])}, {stateBias[gate]}});
  }

  /// `more` is what the gate takes from the state.
  Tensor open(size_t gate, size_t function, const Tensor &x, std::vector<Scaled> more) const {
    more.push_back({product(emit, x, onInput[gate])});
    more.push_back({inputBias[gate]});
    return emit.activate(emit.sum(more), functions[function]);
  }
};

struct Kind {
  int64_t gates;
  size_t states;
  Names functions; ///< The defaults.
  std::function<State(const Cell &, const Tensor &x, const State &)> step;
};

Names functionsOf(Node &node, const Kind &kind, int64_t directions) {
  node.ignore({"activation_alpha", "activation_beta"}); // No function that is supported has them.
  Names names;
  for (int64_t direction = 0; direction < directions; ++direction)
    llvm::append_range(names, kind.functions);
  if (!node.has("activations"))
    return names;
  const auto &given = node.attribute<Names>("activations");
  // An RNN's default has two entries, even for one direction.
  const bool isLikeDefault = kind.gates == 1 && given.size() == 2;
  if (given.size() != names.size() && !isLikeDefault)
    refuse("It names {0} activations, and needs {1}.", given.size(), names.size());
  for (auto [name, written] : llvm::zip(names, given)) {
    name = llvm::StringRef(written).lower();
    if (!llvm::is_contained({"relu", "sigmoid", "tanh"}, name))
      refuse("Its activation {0} is not supported. Relu, Sigmoid and Tanh are.", quote(written));
  }
  return names;
}

const Tensor &inputOfShape(Node &node, size_t index, const Dims &dims) {
  const Tensor &tensor = node.input(index);
  if (tensor.dims() != dims)
    refuse("Its input number {0} has the shape {1}, and needs {2}.", index + 1,
           describe(tensor.dims()), describe(dims));
  return tensor;
}

/// Cuts one direction of an input into `count` blocks of [hidden], or of [columns][hidden].
std::vector<Tensor> blocksOf(Node &node, size_t index, int64_t direction, int64_t count,
                             const Dims &dims) {
  const int64_t hidden = dims[1];
  Dims whole = dims;
  whole[1] *= count;
  const Tensor all = node.hasInput(index) ? inputOfShape(node, index, whole)
                                          : node.emit.broadcast(Tensor::scalar({}), whole);
  const Tensor cut =
      all.reshaped(joined({dims[0] * count, hidden}, llvm::ArrayRef(dims).drop_front(2)));
  std::vector<Tensor> blocks;
  blocks.reserve(count);
  for (int64_t block = 0; block < count; ++block)
    blocks.push_back(itemOf(node.emit, cut, direction * count + block).withAxisMoved(0, -1));
  return blocks;
}

Cell cellOf(Node &node, const Kind &kind, int64_t direction, int64_t directions, int64_t inputs,
            int64_t hidden) {
  constexpr size_t kPeepholes = 7;
  Cell cell{node.emit};
  cell.onInput = blocksOf(node, 1, direction, kind.gates, {directions, hidden, inputs});
  cell.onState = blocksOf(node, 2, direction, kind.gates, {directions, hidden, hidden});
  const std::vector<Tensor> biases =
      blocksOf(node, 3, direction, 2 * kind.gates, {directions, hidden});
  cell.inputBias.assign(biases.begin(), biases.begin() + kind.gates);
  cell.stateBias.assign(biases.begin() + kind.gates, biases.end());
  if (kind.states == 2 && node.hasInput(kPeepholes))
    cell.peepholes = blocksOf(node, kPeepholes, direction, 3, {directions, hidden});
  const Names all = functionsOf(node, kind, directions);
  cell.functions =
      llvm::ArrayRef(all).slice(direction * kind.functions.size(), kind.functions.size());
  return cell;
}

Outputs unroll(Node &node, const Kind &kind) {
  constexpr size_t kLengths = 4;
  constexpr size_t kFirstState = 5;
  Emitter &emit = node.emit;
  const bool isBatchFirst = node.flag("layout");
  const auto swapped = [&](const Tensor &x) { return isBatchFirst ? x.withAxisMoved(1, 0) : x; };
  const Tensor x = swapped(node.inputWithAxes(0, 3));
  const std::string way = node.choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = way == "bidirectional" ? 2 : 1;
  const int64_t hidden = node.integer("hidden_size", node.inputWithAxes(2, 3).dims()[2]);
  node.input(1);
  if (x.rank() != 3 || hidden < 1 || hidden != node.input(2).dims()[2])
    refuse(
        "Its input is not [steps, batch, features], or its hidden_size differs from its weights.");
  const int64_t steps = x.dims()[0];
  const int64_t batch = x.dims()[1];
  if (node.hasInput(kLengths) && node.integerInput(kLengths) != Dims(batch, steps))
    refuse("Its sequence_lens differ from the length of its input, which is not supported.\n"
           "Export it with an input of the true length.");

  std::vector<Tensor> sequences;
  std::vector<std::vector<Tensor>> lasts(kind.states);
  for (int64_t direction = 0; direction < directions; ++direction) {
    const Cell cell = cellOf(node, kind, direction, directions, x.dims()[2], hidden);
    const Dims dims =
        isBatchFirst ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
    State state;
    for (size_t index = kFirstState; index < kFirstState + kind.states; ++index)
      state.push_back(node.hasInput(index)
                          ? itemOf(emit, swapped(inputOfShape(node, index, dims)), direction)
                          : emit.broadcast(Tensor::scalar({}), {batch, hidden}));
    const bool goesBack = direction == 1 || way == "reverse";
    std::vector<Tensor> outputs;
    for (int64_t step = 0; step < steps; ++step) {
      state = kind.step(cell, itemOf(emit, x, goesBack ? steps - 1 - step : step), state);
      outputs.push_back(state.front());
    }
    if (goesBack)
      std::ranges::reverse(outputs);
    sequences.push_back(stacked(emit, outputs));
    for (auto [last, value] : llvm::zip(lasts, state))
      last.push_back(value);
  }
  const Tensor all = stacked(emit, sequences); // [direction][step][batch][hidden]
  std::vector<Tensor> results{all.transposed(isBatchFirst ? Dims{2, 1, 0, 3} : Dims{1, 0, 2, 3})};
  for (const std::vector<Tensor> &last : lasts)
    results.push_back(swapped(stacked(emit, last)));
  return results;
}

Outputs simple(Node &node) {
  const auto step = [](const Cell &cell, const Tensor &x, const State &state) {
    return State{cell.open(0, 0, x, {{cell.fromState(0, state[0])}})};
  };
  return unroll(node, {1, 1, {"tanh"}, step});
}

Outputs gated(Node &node) {
  const bool resetsLast = node.flag("linear_before_reset");
  const auto step = [&](const Cell &cell, const Tensor &x, const State &state) {
    Emitter &emit = cell.emit;
    const Tensor &h = state[0];
    const Tensor update = cell.open(0, 0, x, {{cell.fromState(0, h)}});
    const Tensor reset = cell.open(1, 0, x, {{cell.fromState(1, h)}});
    const Tensor kept = resetsLast ? multiplied(emit, reset, cell.fromState(2, h))
                                   : cell.fromState(2, multiplied(emit, reset, h));
    const Tensor fresh = cell.open(2, 1, x, {{kept}});
    const Tensor change = emit.sum({{h}, {fresh, Tensor::scalar({-1})}});
    return State{emit.sum({{fresh}, {multiplied(emit, update, change)}})};
  };
  return unroll(node, {3, 1, {"sigmoid", "tanh"}, step});
}

Outputs longShortTerm(Node &node) {
  if (node.flag("input_forget"))
    refuse("It couples its input and forget gates, which is not supported.");
  const auto step = [](const Cell &cell, const Tensor &x, const State &state) {
    enum Gate { kInput, kOutput, kForget, kFresh };
    Emitter &emit = cell.emit;
    const auto open = [&](Gate gate, const Tensor &seen) {
      std::vector<Scaled> parts{{cell.fromState(gate, state[0])}};
      if (gate != kFresh && !cell.peepholes.empty())
        parts.push_back({multiplied(emit, seen, cell.peepholes[gate])});
      return cell.open(gate, gate == kFresh ? 1 : 0, x, std::move(parts));
    };
    const Tensor &old = state[1];
    const Tensor memory = emit.sum({{multiplied(emit, open(kForget, old), old)},
                                    {multiplied(emit, open(kInput, old), open(kFresh, old))}});
    return State{multiplied(emit, open(kOutput, memory), emit.activate(memory, cell.functions[2])),
                 memory};
  };
  return unroll(node, {4, 2, {"sigmoid", "tanh", "tanh"}, step});
}

} // namespace

std::vector<Operator> recurrentOperators() {
  constexpr llvm::StringLiteral kRemark =
      "Sequences of full length, with Relu, Sigmoid or Tanh, and no `clip`";
  return {
      {"GRU", gated, Variables::Any, kRemark},
      {"LSTM", longShortTerm, Variables::Any, kRemark},
      {"RNN", simple, Variables::Any, kRemark},
  };
}

} // namespace approx::importer
