// Exporters order the products of a GELU with tanh in many ways, so each of its parts is multiplied
// out as a polynomial. The coefficients are the model's own, and are never taken for others.
#include "Idioms.h"
#include "Refusal.h"

using llvm::StringRef;

namespace approx::importer {
namespace {

/// From the constant term up.
using Cubic = std::array<Real, 4>;

std::optional<Cubic> productOf(const Cubic &p, const Cubic &q) {
  Cubic product;
  for (const auto [i, a] : llvm::enumerate(p))
    for (const auto [j, b] : llvm::enumerate(q)) {
      if (a == Real{} || b == Real{})
        continue;
      if (i + j >= product.size())
        return std::nullopt;
      product[i + j] = product[i + j] + a * b;
    }
  return product;
}

/// Whether just these coefficients are not zero, and all are exact.
bool hasTerms(const std::optional<Cubic> &p, std::array<bool, 4> isPresent) {
  return p && llvm::equal(*p, isPresent, [](Real x, bool present) {
           return x.error == 0 && std::isfinite(x.value) && (x.value != 0) == present;
         });
}

class Expansion {
public:
  Expansion(const Graph &graph, const Producers &producers,
            llvm::function_ref<bool(StringRef)> varies)
      : graph(graph), producers(producers), varies(varies) {}

  /// `value`, and the few variables before it from which it comes by arithmetic with constants.
  std::vector<std::string> sourcesOf(const std::string &value) const {
    std::vector<std::string> sources = {value};
    for (const GraphNode *node = arithmeticOf(value);
         node && sources.size() < kDeepest && varies(node->inputs[0]) != varies(node->inputs[1]);
         node = arithmeticOf(sources.back()))
      sources.push_back(node->inputs[varies(node->inputs[0]) ? 0 : 1]);
    return sources;
  }

  /// `value` as a polynomial in `x`.
  std::optional<Cubic> expand(const std::string &value, StringRef x, int depth = 0) {
    if (value == x)
      return Cubic{Real{}, Real{1}};
    if (!varies(value))
      return numberOf(value);
    const GraphNode *node = depth < kDeepest ? arithmeticOf(value) : nullptr;
    std::optional<Cubic> p = node ? expand(node->inputs[0], x, depth + 1) : std::nullopt;
    const std::optional<Cubic> q = p ? expand(node->inputs[1], x, depth + 1) : std::nullopt;
    if (!p || !q)
      return std::nullopt;
    if (node->op == "Add") {
      llvm::transform(llvm::seq(4), p->begin(), [&](int k) { return (*p)[k] + (*q)[k]; });
      return p;
    }
    if (node->op == "Mul")
      return productOf(*p, *q);
    if (!hasTerms(q, {true, false, false, false}))
      return std::nullopt;
    if (node->op == "Div")
      return productOf(*p, {Real{1} / q->front()});
    const std::optional<Cubic> square = productOf(*p, *p);
    if (square && q->front().value == 3)
      return productOf(*square, *p);
    return q->front().value == 2 ? square : std::nullopt;
  }

  /// The most axes of a number that was read. It adds those that the variable lacks.
  int64_t rank = 0;

private:
  static constexpr int kDeepest = 6;

  const GraphNode *arithmeticOf(StringRef value) const {
    for (const StringRef op : {"Add", "Div", "Mul", "Pow"})
      if (const GraphNode *node = producers.of(value, op, 2))
        return node;
    return nullptr;
  }

  const StoredTensor *storedAs(const std::string &name) const {
    if (const auto weight = graph.weights.find(name); weight != graph.weights.end())
      return &weight->second;
    const GraphNode *node = producers.of(name);
    if (!node || !node->domain.empty() || node->op != "Constant" ||
        !node->attributes.contains("value"))
      return nullptr;
    return std::get_if<StoredTensor>(node->attributes.at("value").get());
  }

  std::optional<Cubic> numberOf(const std::string &name) {
    const GraphNode *copy = producers.of(name, "Identity", 1);
    const StoredTensor *stored = storedAs(copy ? copy->inputs[0] : name);
    try {
      const std::optional<Tensor> number = stored ? std::optional((*stored)()) : std::nullopt;
      if (!number || number->count() != 1)
        return std::nullopt;
      rank = std::max(rank, number->rank());
      return Cubic{number->elements()[0]};
    } catch (const Refusal &) { // The node that reads it says so, if an output needs that.
      return std::nullopt;
    }
  }

  const Graph &graph;
  const Producers &producers;
  llvm::function_ref<bool(StringRef)> varies;
};

} // namespace

void fuseGelu(const Graph &graph, const Producers &producers,
              llvm::function_ref<bool(StringRef)> varies, GraphNode &product) {
  for (const size_t side : {0, 1}) {
    Expansion expansion(graph, producers, varies);
    const std::string curve = expansion.sourcesOf(product.inputs[side]).back();
    const GraphNode *tanh = varies(curve) ? producers.of(curve, "Tanh", 1) : nullptr;
    const std::optional<Cubic> gate =
        tanh ? expansion.expand(product.inputs[side], curve) : std::nullopt;
    if (!gate || !hasTerms(gate, {true, true, false, false}) || (*gate)[0] != (*gate)[1])
      continue;
    for (const std::string &x : expansion.sourcesOf(product.inputs[1 - side])) {
      const std::optional<Cubic> inner = expansion.expand(tanh->inputs[0], x);
      const std::optional<Cubic> factor =
          inner ? expansion.expand(product.inputs[1 - side], x) : std::nullopt;
      if (!inner || !factor || !hasTerms(inner, {false, true, false, true}) ||
          !hasTerms(factor, {false, true, false, false}) || (*inner)[1].value < 0.25 ||
          (*inner)[3].value < 0)
        continue;
      const std::vector numbers{(*inner)[1].value, (*inner)[3].value, (*factor)[1].value,
                                (*gate)[0].value};
      product.attributes["numbers"] = std::make_shared<AttributeValue>(numbers);
      product.attributes["rank"] = std::make_shared<AttributeValue>(expansion.rank);
      product.domain = kIdiomDomain;
      product.op = "Gelu";
      product.inputs = {x};
      return;
    }
  }
}

} // namespace approx::importer
