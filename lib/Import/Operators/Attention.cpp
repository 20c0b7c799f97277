// The parts of transformers that ONNX has as single operators.
#include "Disputes.h"
#include "Elementwise.h"
#include "Products.h"
#include "Sequences.h"
#include "Softmax.h"
#include "Table.h"
#include "approx/Support/Rounding.h"

namespace approx::importer {
namespace {

/// From [batch, token, head * width] to [batch, head, token, width].
Tensor splitHeads(const Tensor &x, int64_t heads) {
  if (x.rank() != 3 || heads < 1 || x.dims()[2] % heads != 0)
    refuse("It cannot split the shape {0} into {1} heads.", describe(x.dims()), heads);
  return x.reshaped({x.dims()[0], x.dims()[1], heads, x.dims()[2] / heads}).withAxisMoved(2, 1);
}

Tensor joinHeads(const Tensor &x) {
  return x.withAxisMoved(1, 2).reshaped({x.dims()[0], x.dims()[2], x.dims()[1] * x.dims()[3]});
}

/// An input that has an axis of heads already, or an attribute that counts them.
Tensor headsOf(Node &node, size_t index, llvm::StringRef count) {
  const Tensor &x = node.inputWithAxes(index, 3);
  const int64_t heads = node.integer(count, 0);
  return x.rank() == 4 && (heads == 0 || heads == x.dims()[1]) ? x : splitHeads(x, heads);
}

/// Neighbouring heads of the result share one of `x`.
Tensor withHeads(Emitter &emit, const Tensor &x, int64_t heads) {
  const auto [batch, own, rows, columns] =
      std::array{x.dims()[0], x.dims()[1], x.dims()[2], x.dims()[3]};
  if (heads % own != 0)
    refuse("Its {0} heads cannot share {1} equally.", heads, own);
  return emit
      .broadcast(x.reshaped({batch, own, 1, rows, columns}),
                 {batch, own, heads / own, rows, columns})
      .reshaped({batch, heads, rows, columns});
}

Real defaultScale(const Tensor &queries) {
  return Real{1} / squareRoot(exactly(queries.dims().back()));
}

/// Minus infinity for the keys that a query's position hides from it. `dims` are the scores'.
Tensor maskOfPositions(Node &node, const Dims &dims, int64_t past) {
  const auto [batch, queries, keys] = std::array{dims[0], dims[2], dims[3]};
  const bool isPadded = node.hasInput(6);
  const Dims lengths = isPadded ? node.integerInput(6) : Dims(batch, keys);
  if (std::ssize(lengths) != batch || (isPadded && node.hasInput(4)) ||
      llvm::any_of(lengths, [&](int64_t length) { return length < 0 || length > keys; }))
    refuse("Its nonpad_kv_seqlen does not fit its keys.");
  const auto window = [&](llvm::StringRef name) {
    const int64_t size = node.integer(name, -1);
    if (size < -1)
      refuse("Its {0} is below -1.", name);
    return size < 0 ? INT64_MAX : size;
  };
  const int64_t before = window("left_window_size");
  const int64_t after =
      std::min(window("right_window_size"), node.flag("is_causal") ? 0 : INT64_MAX);
  Reals added;
  for (const int64_t length : lengths)
    for (const int64_t query : llvm::seq(queries))
      for (const int64_t key : llvm::seq(keys)) {
        const int64_t ahead = key - query - (isPadded ? length - queries : past);
        added.append({key >= length || ahead > after || -ahead > before ? -kInfinity : 0});
      }
  return Tensor::constant(kFloat64, {batch, 1, queries, keys}, std::move(added));
}

/// What the node's own mask adds to the scores.
Tensor givenMask(Node &node, const Dims &dims) {
  const Tensor &mask = node.input(3);
  if (mask.rank() == 0 || mask.dims().back() != dims.back() ||
      broadcastDims(mask.dims(), dims) != dims)
    refuse("Its mask of shape {0} does not fit scores of shape {1}. Pad a mask that is short.",
           describe(mask.dims()), describe(dims));
  if (mask.type().isFloat())
    return mask;
  if (mask.type() != kBool || !mask.isConstant())
    refuse("Its mask must hold floats, or booleans that do not depend on the model's input.");
  Reals added;
  for (const double isSeen : mask.elements().values())
    added.append({isSeen != 0 ? 0 : -kInfinity});
  return Tensor::constant(kFloat64, mask.dims(), std::move(added));
}

void requireOneMeaning(Node &node, int64_t queries, int64_t freshKeys, bool isCapped) {
  const llvm::StringRef rewrite = "Export it with opset 22 or earlier, which writes attention out.";
  // onnxruntime lets a lone query see every key.
  if (node.flag("is_causal") && queries == 1 && freshKeys > 1)
    refuseDisputed("It is causal, and has one query for several new keys.", rewrite);
  // It counts the queries from the first key, and the text from the last that is no padding.
  if (node.flag("is_causal") && node.hasInput(6))
    refuseDisputed("It is causal, and has nonpad_kv_seqlen.", rewrite);
  // It has also capped the scores after masking them, as the text first said.
  if (isCapped && (node.flag("is_causal") || node.hasInput(3) || node.hasInput(6)))
    refuseDisputed("It has both a softcap and a mask.", rewrite);
}

Outputs attention(Node &node) {
  Emitter &emit = node.emit;
  node.ignore({"qk_matmul_output_mode"}); // That output is refused if it is read.
  if (ElementType::fromCode(node.integer("softmax_precision", 1)).bits < 32)
    refuse("Its softmax_precision is narrower than float32. Export it with the default.");
  const Tensor queries = headsOf(node, 0, "q_num_heads");
  Tensor keys = headsOf(node, 1, "kv_num_heads");
  Tensor values = headsOf(node, 2, "kv_num_heads");
  const int64_t fresh = keys.dims()[2];
  if (node.hasInput(4) || node.hasInput(5)) {
    const auto afterPast = [&](size_t index, const Tensor &x) {
      return node.input(index).count() == 0
                 ? x
                 : concatenated(emit, {node.inputWithAxes(index, 4), x}, 2);
    };
    keys = afterPast(4, keys);
    values = afterPast(5, values);
  }
  const Real scale = node.has("scale") ? Real{node.real("scale", 0)} : defaultScale(queries);
  const Real cap{node.real("softcap", 0)};
  if (scale.value <= 0 || cap.value < 0)
    refuse("Its scale is not positive, or its softcap is negative.");

  const int64_t heads = queries.dims()[1];
  Tensor scores = product(emit, scaledBy(emit, queries, cap.value > 0 ? scale / cap : scale),
                          withHeads(emit, keys, heads).withAxisMoved(-1, -2));
  if (cap.value > 0)
    scores = scaledBy(emit, emit.activate(scores, "tanh"), cap);
  requireOneMeaning(node, queries.dims()[2], fresh, cap.value > 0);
  std::vector<Scaled> parts = {{scores},
                               {maskOfPositions(node, scores.dims(), keys.dims()[2] - fresh)}};
  if (node.hasInput(3))
    parts.push_back({givenMask(node, scores.dims())});
  const Tensor y = product(emit, softmax(emit, emit.sum(parts)), withHeads(emit, values, heads));
  return std::vector{node.input(0).rank() == 3 ? joinHeads(y) : y, keys, values};
}

/// Cosines or sines, as [batch, 1, token, pair].
Tensor rotationTable(Node &node, size_t index, int64_t batch, int64_t tokens, int64_t pairs) {
  const Tensor &table = node.inputWithAxes(index, 2);
  const bool isListed = node.hasInput(3);
  const Dims dims = isListed
                        ? joined(node.input(3).dims(), llvm::ArrayRef(table.dims()).drop_front())
                        : table.dims();
  if (dims != Dims{batch, tokens, pairs} && dims != Dims{1, tokens, pairs})
    refuse("It has angles of the shape {0}, and needs {1}.", describe(dims),
           describe({batch, tokens, pairs}));
  if (!isListed)
    return table.reshaped({dims[0], 1, tokens, pairs});
  Indices rows;
  for (const int64_t position : node.integerInput(3))
    llvm::append_range(
        rows, stridedIndices({pairs}, {1}, resolveIndex(position, 0, table.dims()) * pairs));
  return node.emit.pick(table, {dims[0], 1, tokens, pairs}, rows);
}

/// Turns pairs of each head's first elements by the angles of their token.
Tensor rotaryEmbedding(Node &node) {
  Emitter &emit = node.emit;
  const Tensor x = headsOf(node, 0, "num_heads");
  const int64_t width = x.dims()[3];
  const int64_t given = node.integer("rotary_embedding_dim", 0);
  const int64_t turned = given == 0 ? width : given;
  if (turned < 0 || turned > width || turned % 2 != 0)
    refuse("It cannot turn {0} of a head's {1} elements in pairs.", turned, width);
  const int64_t pairs = turned / 2;
  const Tensor cosine = rotationTable(node, 1, x.dims()[0], x.dims()[2], pairs);
  const Tensor sine = rotationTable(node, 2, x.dims()[0], x.dims()[2], pairs);
  const bool alternates = node.flag("interleaved");
  const Tensor a = partOf(emit, x, 3, 0, pairs, alternates ? 2 : 1);
  const Tensor b = partOf(emit, x, 3, alternates ? 1 : pairs, pairs, alternates ? 2 : 1);
  const Tensor first =
      emit.sum({{multiplied(emit, a, cosine)}, {multiplied(emit, b, sine), Tensor::scalar({-1})}});
  const Tensor second = emit.sum({{multiplied(emit, a, sine)}, {multiplied(emit, b, cosine)}});
  Tensor y = stacked(emit, {first, second}, alternates ? 4 : 3)
                 .reshaped(joined(llvm::ArrayRef(x.dims()).drop_back(), {turned}));
  if (turned < width)
    y = concatenated(emit, {y, partOf(emit, x, 3, turned, width - turned)}, 3);
  return node.input(0).rank() == 3 ? joinHeads(y) : y;
}

/// Each head has a matrix as its state. A token lets it decay, adds its key times its value (less
/// what the state already gives for that key), and reads it with its query.
Outputs linearAttention(Node &node) {
  Emitter &emit = node.emit;
  node.ignore({"chunk_size"});
  const std::string rule = node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const int64_t keyHeads = node.attribute<int64_t>("kv_num_heads");
  const int64_t valueHeads = node.integer("v_num_heads", 0);
  const Tensor values =
      splitHeads(node.inputWithAxes(2, 3), valueHeads == 0 ? keyHeads : valueHeads);
  const auto [batch, heads, tokens] =
      std::array{values.dims()[0], values.dims()[1], values.dims()[2]};
  const Tensor keys = withHeads(emit, splitHeads(node.inputWithAxes(1, 3), keyHeads), heads);
  Tensor queries = splitHeads(node.inputWithAxes(0, 3), node.attribute<int64_t>("q_num_heads"));
  const double scale = node.real("scale", 0);
  queries =
      withHeads(emit, scaledBy(emit, queries, scale == 0 ? defaultScale(queries) : Real{scale}),
                std::max(heads, queries.dims()[1]));
  const auto tokenOf = [&](const Tensor &x, int64_t token) {
    if (x.dims()[0] != batch || x.dims()[2] != tokens)
      refuse("Its inputs differ in their batch or in their number of tokens.");
    return partOf(emit, x, 2, token, 1);
  };
  const bool isGated = rule.starts_with("gated");
  const bool corrects = rule.ends_with("delta");
  if (isGated != node.hasInput(4) || corrects != node.hasInput(5))
    refuse("Its inputs decay and beta do not fit its update_rule.");

  const Dims dims{batch, heads, keys.dims()[3], values.dims()[3]};
  Tensor state = node.hasInput(3) ? node.input(3).reshaped(dims)
                                  : emit.broadcast(Tensor::scalar({}, node.input(0).type()), dims);
  std::vector<Tensor> outputs;
  std::vector<Tensor> states;
  constexpr int64_t kMostTokens = 1024;
  if (tokens > kMostTokens)
    refuse("It has {0} tokens, and the limit is {1}.", tokens, kMostTokens);
  for (int64_t token = 0; token < tokens; ++token) {
    if (isGated) {
      const Tensor decay = tokenOf(splitHeads(node.inputWithAxes(4, 3), heads), token);
      state = multiplied(emit, state, emit.activate(decay, "exp").withAxisMoved(-1, -2));
    }
    const Tensor key = tokenOf(keys, token);
    Tensor news = tokenOf(values, token);
    if (corrects) {
      const Tensor &rates = node.inputWithAxes(5, 3);
      news = multiplied(emit, emit.sum({{news}, {product(emit, key, state), Tensor::scalar({-1})}}),
                        tokenOf(splitHeads(rates, rates.dims()[2]), token));
    }
    state = emit.sum({{state}, {multiplied(emit, key.withAxisMoved(-1, -2), news)}}).reshaped(dims);
    states.push_back(state);
    outputs.push_back(
        product(emit, tokenOf(queries, token), withHeads(emit, state, queries.dims()[1])));
  }
  return std::vector{joinHeads(concatenated(emit, outputs, 2)), state, stacked(emit, states, 1)};
}

} // namespace

std::vector<Operator> attentionOperators() {
  return {
      {"Attention", attention, Variables::Any,
       "Without the output of scores. Each query must see a key"},
      {"LinearAttention", linearAttention, Variables::Any, "Up to 1,024 tokens"},
      {"RotaryEmbedding", rotaryEmbedding, Variables::Any, "Constant positions"},
  };
}

} // namespace approx::importer
