#include "Evaluator.h"

#include "approx/Dialect/Net/Partials.h"
#include "approx/Support/Table.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>

#include <numbers>

namespace approx::test {
namespace {

using Neurons = std::vector<double>;
using Values = llvm::DenseMap<mlir::Value, Neurons>;

void addTerm(net::TermAttr term, const Neurons &input, Neurons &output, bool takesSizes = false) {
  const Table matrices(term.getMatrices());
  const int64_t inputs = term.inputChannels();
  const int64_t outputs = term.outputChannels();
  const bool isDiagonal = term.isDiagonal();
  const int64_t rows = isDiagonal ? 1 : inputs;
  for (const net::Edge &edge : term.edgeList())
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < outputs; ++column) {
        const double product = input[edge.input * inputs + (isDiagonal ? column : row)] *
                               matrices[(edge.matrix * rows + row) * outputs + column];
        output[edge.output * outputs + column] += takesSizes ? std::abs(product) : product;
      }
}

Neurons neuronsIn(mlir::ElementsAttr table, mlir::Value like) {
  Neurons neurons(net::shapeOf(like).neurons());
  for (auto [index, neuron] : llvm::enumerate(neurons))
    neuron = table ? Table(table)[static_cast<int64_t>(index) % table.getNumElements()] : 0;
  return neurons;
}

Neurons run(net::LinearOp op, const Values &values) {
  Neurons output = neuronsIn(op.getBiasAttr(), op);
  for (auto [input, term] : llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>()))
    addTerm(term, values.at(input), output);
  return output;
}

double narrowed(double x, int digits, int largestExponent) {
  const int place = std::max(x == 0 ? 0 : std::ilogb(x), 1 - largestExponent) - (digits - 1);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(x, -place)), place);
  return std::abs(rounded) < std::ldexp(2, largestExponent) ? rounded : x * INFINITY;
}

/// Written from ONNX's formulas, and not taken from the activation table.
double activate(llvm::StringRef name, llvm::ArrayRef<double> given, double x) {
  const double first = given.empty() ? 0 : given.front();
  const double last = given.empty() ? 0 : given.back();
  const double elu = x < 0 ? first * std::expm1(x) : x;
  const double cubic = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
  const std::pair<llvm::StringRef, double> values[] = {
      {"abs", std::abs(x)},
      {"acosh", std::acosh(x)},
      {"asin", std::asin(x)},
      {"atan", std::atan(x)},
      {"clip", std::min(std::max(x, first), last)},
      {"cos", std::cos(x)},
      {"elu", elu},
      {"erf", std::erf(x)},
      {"exp", std::exp(x)},
      {"floor", std::floor(x)},
      {"gelu", x / 2 * std::erfc(-x / std::numbers::sqrt2)},
      {"gelu_cubic", x / 2 * (1 + std::tanh(first * x + last * x * x * x))},
      {"gelu_tanh", x / 2 * (1 + std::tanh(cubic))},
      {"hardswish", x * std::clamp(x / 6 + 0.5, 0.0, 1.0)},
      {"leaky_relu", x < 0 ? first * x : x},
      {"log", std::log(x)},
      {"perhaps_to_float16", narrowed(x, 11, 15)},
      {"pow", std::pow(x, first)},
      {"reciprocal", 1 / x},
      {"relu", x < 0 ? 0 : x},
      {"root", std::pow(x, 1 / first)},
      {"round", std::nearbyint(x)},
      {"selu", last * elu},
      {"sigmoid", 1 / (1 + std::exp(-x))},
      {"sign", x == 0 ? 0 : std::copysign(1, x)},
      {"silu", x / (1 + std::exp(-x))},
      {"sin", std::sin(x)},
      {"softplus", std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)))},
      {"softsign", x / (1 + std::abs(x))},
      {"sqrt", std::sqrt(x)},
      {"square", x * x},
      {"step", x > 0 ? 1 : 0},
      {"tanh", std::tanh(x)},
      {"threshold_softplus", x > first ? x : std::log1p(std::exp(x))},
      {"to_bfloat16", narrowed(x, 8, 127)},
      {"to_float16", narrowed(x, 11, 15)},
      {"to_float32", static_cast<float>(x)},
      {"truncate", std::trunc(x) >= first && std::trunc(x) <= last ? std::trunc(x) : NAN},
  };
  for (const auto &[known, value] : values)
    if (known == name)
      return value;
  llvm::report_fatal_error("the test evaluator lacks the activation " + name);
}

Neurons run(net::ActivationOp op, const Values &values) {
  const std::vector<double> parameters = op.getFunction().parameters();
  Neurons output = values.at(op.getInput());
  for (double &neuron : output)
    neuron = activate(op.getFunction().getFunction(), parameters, neuron);
  return output;
}

Neurons run(net::ProductOp op, const Values &values) {
  Neurons output(net::shapeOf(op).neurons());
  const auto left = Table(op.getLeft()).toVector<int32_t>();
  const auto right = Table(op.getRight()).toVector<int32_t>();
  for (size_t at = 0; at < left.size(); ++at)
    if (left[at] >= 0)
      output[at / (left.size() / output.size())] +=
          values.at(op.getA())[left[at]] * values.at(op.getB())[right[at]];
  return output;
}

/// For each score, the log-sum-exp of its group less itself.
Neurons surprises(const Neurons &scores, mlir::ElementsAttr groups) {
  const std::vector<int32_t> rows = net::groupOfEach(groups);
  Neurons output;
  for (const auto [own, row] : llvm::zip(scores, rows)) {
    double top = own;
    for (const auto [score, other] : llvm::zip(scores, rows))
      top = other == row ? std::max(top, score) : top;
    double sum = 0;
    for (const auto [score, other] : llvm::zip(scores, rows))
      sum += other == row ? std::exp(score - top) : 0;
    output.push_back((top - own) + std::log(sum));
  }
  return output;
}

Neurons run(net::LogSumExpOp op, const Values &values) {
  const Neurons &scores = values.at(op.getScores());
  const std::vector<int32_t> rows = net::groupOfEach(op.getGroups());
  const Neurons gaps = surprises(scores, op.getGroups());
  Neurons output(net::shapeOf(op).neurons());
  Neurons least(output.size(), INFINITY);
  for (const auto [score, gap, row] : llvm::zip(scores, gaps, rows))
    if (!(gap >= least[row])) {
      least[row] = gap;
      output[row] = score + gap;
    }
  return output;
}

Neurons run(net::LogSoftmaxOp op, const Values &values) {
  Neurons output = surprises(values.at(op.getScores()), op.getGroups());
  for (double &neuron : output)
    neuron = -neuron;
  return output;
}

Neurons run(net::ReorderOp op, const Values &values) {
  const Neurons &input = values.at(op.getInput());
  Neurons output;
  for (const int32_t index : Table(op.getOrder()).toVector<int32_t>())
    output.push_back(input[index]);
  return output;
}

Neurons run(mlir::Operation &op, const Values &values) {
  return llvm::TypeSwitch<mlir::Operation *, Neurons>(&op)
      .Case<net::LinearOp, net::ActivationOp, net::ReorderOp, net::ProductOp, net::LogSumExpOp,
            net::LogSoftmaxOp>([&](auto known) { return run(known, values); });
}

mlir::Block &bodyOf(mlir::ModuleOp module) {
  return module.lookupSymbol<mlir::func::FuncOp>("network").front();
}

Values valuesAt(mlir::Block &body, const Neurons &input) {
  if (std::ssize(input) != net::shapeOf(body.getArgument(0)).neurons())
    throw std::invalid_argument("the input has the wrong size");
  Values values;
  values[body.getArgument(0)] = input;
  for (mlir::Operation &op : body.without_terminator())
    values[op.getResult(0)] = run(op, values);
  return values;
}

Neurons zipped(Neurons a, const Neurons &b, llvm::function_ref<double(double, double)> function) {
  std::ranges::transform(a, b, a.begin(), function);
  return a;
}

Neurons errorsOf(net::LinearOp op, const Values &values, const Values &errors) {
  const double limit = net::limitAround(op).value_or(INFINITY);
  Neurons output = neuronsIn(op.getBiasRadiusAttr(), op);
  for (auto [input, term] : llvm::zip(op.getInputs(), op.getTerms().getAsRange<net::TermAttr>())) {
    const auto widened = [&](double x, double error) {
      return std::abs(x) <= limit ? error + term.relativeError() * (std::abs(x) + error) : NAN;
    };
    addTerm(term, zipped(values.at(input), errors.at(input), widened), output, true);
  }
  return output;
}

Neurons errorsOf(net::ProductOp op, const Values &values, const Values &errors) {
  const auto productOfSizes = [&](double share) {
    Values sizes;
    for (const mlir::Value factor : op->getOperands())
      sizes[factor] = zipped(values.at(factor), errors.at(factor),
                             [&](double x, double error) { return std::abs(x) + share * error; });
    return run(op, sizes);
  };
  const double slack = op.getSlack() ? op.getSlackAttr().getValueAsDouble() : 0;
  return zipped(productOfSizes(1), productOfSizes(0),
                [&](double most, double own) { return (most - own) + slack * most; });
}

/// Moves each neuron of the first operand to both ends, one at a time unless they do not interact.
Neurons errorsOf(mlir::Operation &op, const Values &values, const Values &errors) {
  if (auto linear = mlir::dyn_cast<net::LinearOp>(op))
    return errorsOf(linear, values, errors);
  if (auto product = mlir::dyn_cast<net::ProductOp>(op))
    return errorsOf(product, values, errors);
  if (mlir::isa<net::ReorderOp>(op))
    return run(op, errors);
  const mlir::Value operand = op.getOperand(0);
  const Neurons &own = values.at(op.getResult(0));
  const bool isNeuronwise = mlir::isa<net::ActivationOp>(op);
  Neurons total(own.size());
  for (size_t turn = 0; turn < (isNeuronwise ? 1 : values.at(operand).size()); ++turn) {
    const auto changeAt = [&](double side) {
      Neurons moved = values.at(operand);
      for (auto [neuron, x] : llvm::enumerate(moved))
        x += isNeuronwise || neuron == turn ? side * errors.at(operand)[neuron] : 0;
      return zipped(run(op, Values{{operand, moved}}), own,
                    [](double a, double b) { return std::abs(a - b); });
    };
    const auto larger = [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); };
    total = zipped(total, zipped(changeAt(-1), changeAt(1), larger), std::plus());
  }
  return total;
}

} // namespace

std::vector<double> evaluate(mlir::ModuleOp module, const std::vector<double> &input) {
  mlir::Block &body = bodyOf(module);
  return valuesAt(body, input).at(body.getTerminator()->getOperand(0));
}

std::vector<double> errorsAt(mlir::ModuleOp module, const std::vector<double> &input) {
  mlir::Block &body = bodyOf(module);
  const Values values = valuesAt(body, input);
  Values errors{{body.getArgument(0), Neurons(input.size())}};
  for (mlir::Operation &op : body.without_terminator())
    errors[op.getResult(0)] = errorsOf(op, values, errors);
  return errors.at(body.getTerminator()->getOperand(0));
}

} // namespace approx::test
