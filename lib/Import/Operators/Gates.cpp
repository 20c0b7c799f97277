// The model's own constants stretch the activation, so a stored 1 / 6 or square root of 2 is taken
// for what it is, and not for the number that it approximates.
#include "Gates.h"

#include "Elementwise.h"
#include "approx/Support/Table.h"

#include <variant>

namespace approx::importer {
namespace {

/// The one value in a table. An absent table is zero.
std::optional<double> soleEntry(mlir::ElementsAttr table) {
  const std::vector<double> values = table ? Table(table).toVector<double>() : std::vector{0.0};
  return llvm::all_equal(values) ? std::optional(values.front()) : std::nullopt;
}

bool keepsSites(net::TermAttr term, int64_t sites) {
  return llvm::equal(term.edgeList(), llvm::seq(sites), [](net::Edge edge, int64_t site) {
    return edge.output == site && edge.input == site;
  });
}

/// Present if `y` comes from an op that scales and shifts all neurons alike.
std::optional<Line> lastStepTo(const Tensor &y) {
  auto op = y.value().getDefiningOp<net::LinearOp>();
  if (!op || op.getInputs().size() != 1 || op.getBiasRadius() ||
      op.getType() != op.getInputs().front().getType())
    return std::nullopt;
  const auto term = mlir::cast<net::TermAttr>(op.getTerms()[0]);
  if (!term.isDiagonal() || !keepsSites(term, net::shapeOf(op).sites))
    return std::nullopt;
  const std::optional<double> slope = soleEntry(term.getMatrices());
  const std::optional<double> intercept = soleEntry(op.getBiasAttr());
  if (!slope || !intercept || *slope == 0)
    return std::nullopt;
  return Line{Tensor::variable(op.getInputs().front(), y.dims(), y.positions()),
              Real{*slope} * Real{1, term.relativeError()},
              {*intercept}};
}

/// `y` in terms of itself, and then of each value a few such steps before it.
std::vector<Line> linesTo(const Tensor &y) {
  constexpr size_t kMostSteps = 4;
  std::vector<Line> lines = {{y}};
  while (lines.size() <= kMostSteps) {
    const Line known = lines.back();
    const std::optional<Line> step = lastStepTo(known.of);
    if (!step)
      break;
    lines.push_back(
        {step->of, known.slope * step->slope, known.slope * step->intercept + known.intercept});
  }
  return lines;
}

/// x f(s x + c), where `inner` is the line from x, and f is `outer` after the activation.
struct Gated {
  Line inner;
  net::ActivationAttr activation;
  Line outer;

  bool uses(llvm::StringRef function) const { return activation.getFunction() == function; }
};

/// Says that a `Gated` is `height * function(stretch * x) / stretch`.
struct Equivalent {
  llvm::StringRef function;
  Real stretch;
  Real height;
};

std::optional<Equivalent> equivalentOf(const Gated &gated) {
  const Real s = gated.inner.slope;
  const Real c = gated.inner.intercept;
  const Real scale = gated.outer.slope;
  const bool isPure = gated.outer.intercept == Real{};
  const bool addsOne = scale.error == 0 && gated.outer.intercept == scale;
  if (gated.uses("sigmoid") && c == Real{} && isPure)
    return Equivalent{"silu", s, scale};
  // 1 + erf(z) is twice the probability that a standard normal variable is below sqrt(2) z.
  if (gated.uses("erf") && c == Real{} && addsOne)
    return Equivalent{"gelu", squareRoot({2}) * s, Real{2} * scale};
  // clip(s x + c, 0, 2 c) = 2 c clip(t x / 6 + 1 / 2, 0, 1), where t = 3 s / c.
  if (gated.uses("clip") && c.value > 0 && c.error == 0 && isPure &&
      gated.activation.parameters() == std::vector{0.0, 2 * c.value})
    return Equivalent{"hardswish", Real{3} * s / c, Real{2} * c * scale};
  return std::nullopt;
}

bool keepsZero(net::ActivationAttr activation) {
  return llvm::is_contained({"abs", "atan", "elu", "erf", "gelu", "gelu_cubic", "gelu_tanh",
                             "hardswish", "leaky_relu", "relu", "selu", "silu", "sin", "softsign",
                             "square", "tanh"},
                            activation.getFunction());
}

} // namespace

std::optional<Line> lineFrom(const Tensor &x, const Tensor &y) {
  if (y.isConstant()) {
    const std::optional<double> value = uniformValue(y);
    return value ? std::optional(Line{x, {}, {*value}}) : std::nullopt;
  }
  for (const Line &line : linesTo(y))
    if (isSame(line.of, x))
      return line;
  return std::nullopt;
}

std::optional<Tensor> reapplied(Emitter &emit, const Tensor &y, const Tensor &x,
                                const Tensor &other) {
  const auto slopeTo = [&](const Tensor &end) {
    const std::optional<Line> line = lineFrom(x, end);
    return line && line->intercept == Real{} ? std::optional(line->slope) : std::nullopt;
  };
  if (const std::optional<Real> slope = slopeTo(y))
    return scaledBy(emit, other, *slope);
  const Line outer = linesTo(y).back();
  auto op = outer.of.value().getDefiningOp<net::ActivationOp>();
  if (!op || outer.intercept != Real{} || !keepsZero(op.getFunction()))
    return std::nullopt;
  const std::optional<Real> inner =
      slopeTo(Tensor::variable(op.getInput(), y.dims(), y.positions()));
  if (!inner)
    return std::nullopt;
  const net::ActivationAttr f = op.getFunction();
  return scaledBy(emit,
                  emit.activate(scaledBy(emit, other, *inner), f.getFunction(), f.parameters()),
                  outer.slope);
}

std::optional<Tensor> replayed(Emitter &emit, const Tensor &y, const Tensor &x,
                               const Tensor &other) {
  constexpr int kMostSteps = 12;
  if (y.isConstant())
    return y;
  std::vector<std::variant<Line, net::ActivationAttr>> steps;
  for (Tensor at = y; !isSame(at, x);) {
    const std::optional<Line> line = lastStepTo(at);
    auto op = at.value().getDefiningOp<net::ActivationOp>();
    if ((!line && !op) || steps.size() == kMostSteps)
      return std::nullopt;
    if (line)
      steps.emplace_back(*line);
    else
      steps.emplace_back(op.getFunction());
    at = line ? line->of : Tensor::variable(op.getInput(), y.dims(), y.positions());
  }
  Tensor result = other;
  for (const auto &step : llvm::reverse(steps))
    if (const auto *f = std::get_if<net::ActivationAttr>(&step))
      result = emit.activate(result, f->getFunction(), f->parameters());
    else
      result = emit.sum({{result, Tensor::scalar(std::get<Line>(step).slope)},
                         {Tensor::scalar(std::get<Line>(step).intercept)}});
  return result;
}

std::optional<Tensor> asGatedActivation(Emitter &emit, const Tensor &x, const Tensor &gate) {
  const Line outer = linesTo(gate).back();
  auto op = outer.of.value().getDefiningOp<net::ActivationOp>();
  if (!op)
    return std::nullopt;
  const std::vector<Line> factors = linesTo(x);
  for (const Line &inner : linesTo(Tensor::variable(op.getInput(), gate.dims(), gate.positions())))
    for (const Line &factor : factors) {
      if (!isSame(factor.of, inner.of) || factor.intercept != Real{})
        continue;
      if (const std::optional<Equivalent> known = equivalentOf({inner, op.getFunction(), outer}))
        return scaledBy(emit,
                        emit.activate(scaledBy(emit, inner.of, known->stretch), known->function),
                        factor.slope * known->height / known->stretch);
    }
  return std::nullopt;
}

} // namespace approx::importer
