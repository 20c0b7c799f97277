// Seeded random ONNX graphs. Each node is computed here by ONNX's formula, one element at a time,
// and the network must give the same outputs as imported, and again after layout and folding.
#include "Evaluator.h"
#include "Fixture.h"
#include "approx/Dialect/Net/Passes.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/Pass/PassManager.h>

#include <numeric>
#include <random>

namespace approx::test {
namespace {

using Index = std::array<int, 4>;
using llvm::formatv;

int countOf(Index dims) { return dims[0] * dims[1] * dims[2] * dims[3]; }

template <typename Range>
std::string listed(const Range &numbers) {
  std::ostringstream text;
  text.precision(17);
  for (const auto number : numbers)
    text << (text.tellp() > 0 ? "," : "") << number;
  return text.str();
}

void forEach(Index dims, llvm::function_ref<void(Index)> visit) {
  for (int at = 0; at < countOf(dims); ++at)
    visit({at / (dims[1] * dims[2] * dims[3]), at / (dims[2] * dims[3]) % dims[1],
           at / dims[3] % dims[2], at % dims[3]});
}

Index with(Index index, int axis, int value) {
  index[axis] = value;
  return index;
}

struct Value {
  std::string name;
  Index dims;
  Numbers elements;

  /// An axis of size 1 is broadcast.
  double operator[](Index index) const {
    int at = 0;
    for (int axis = 0; axis < 4; ++axis)
      at = at * dims[axis] + (dims[axis] == 1 ? 0 : index[axis]);
    return elements.at(at);
  }
};

/// A square window over the last two axes.
struct Window {
  int kernel, stride, dilation, before, after;

  int steps(int size) const {
    return (before + size + after - (kernel - 1) * dilation - 1) / stride + 1;
  }
  int position(int step, int tap) const { return step * stride + tap * dilation - before; }
  std::string attributes() const {
    return formatv("kernel_shape = [{0},{0}], strides = [{1},{1}], dilations = [{2},{2}], "
                   "pads = [{3},{3},{4},{4}]",
                   kernel, stride, dilation, before, after);
  }
};

class Generator {
public:
  explicit Generator(int seed) : random(seed) {
    const Index dims = {between(1, 2), between(1, 4), between(3, 6), between(3, 6)};
    values.push_back({"x", dims, numbers(countOf(dims))});
    constexpr std::array kSteps = {
        &Generator::convolve,       &Generator::convolveTransposed, &Generator::pool,
        &Generator::normalise,      &Generator::activate,           &Generator::combine,
        &Generator::multiplyMatrix, &Generator::transpose,          &Generator::reshape,
        &Generator::slice,          &Generator::concatenate,        &Generator::pad,
        &Generator::reduce};
    constexpr int kMostElements = 300;
    for (const size_t count = between(4, 12); values.size() < count;) {
      const Value x = between(0, 4) == 0 ? earlier() : values.back();
      if (countOf(x.dims) > kMostElements)
        slice(x);
      else
        (this->*kSteps[between(0, kSteps.size() - 1)])(x);
    }
  }

  const Value &input() const { return values.front(); }
  std::array<Value, 2> outputs() const { return {values.back(), values[values.size() / 2]}; }
  std::string text() const {
    return formatv("(float[{0}] x) => (float {1}, float {2}) <float unused = {{0}{3}> {{\n{4}}",
                   listed(input().dims), outputs()[0].name, outputs()[1].name, weights, nodes);
  }

private:
  int between(int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  }
  Value earlier() { return values[between(0, std::ssize(values) - 1)]; }

  Numbers numbers(int count) {
    Numbers result(count);
    for (double &number : result)
      number = between(-16, 16) / 16.0;
    return result;
  }

  std::string constant(const std::string &type, const std::string &elements) {
    std::string name = formatv("w{0}", weights.size());
    weights += formatv(",\n{0} {1} = {{{2}}", type, name, elements);
    return name;
  }
  std::string integers(const std::vector<int> &elements) {
    return constant(formatv("int64[{0}]", elements.size()), listed(elements));
  }
  Value weight(Index dims) {
    const Numbers elements = numbers(countOf(dims));
    return {constant("float[" + listed(dims) + "]", listed(elements)), dims, elements};
  }

  void add(const std::string &call, Index dims, llvm::function_ref<double(Index)> element) {
    Value y{formatv("v{0}", values.size()), dims, {}};
    forEach(dims, [&](Index index) { y.elements.push_back(element(index)); });
    nodes += y.name + " = " + call + "\n";
    values.push_back(std::move(y));
  }

  int groupsOf(const Value &x) {
    const int groups = between(1, x.dims[1]);
    return x.dims[1] % groups == 0 ? groups : 1;
  }

  /// The values under a window, with the tap of each. Padding is left out.
  static void forTaps(const Value &x, const Window &window, Index at,
                      llvm::function_ref<void(double, int, int)> visit) {
    forEach({1, 1, window.kernel, window.kernel}, [&](Index tap) {
      const int row = window.position(at[2], tap[2]);
      const int column = window.position(at[3], tap[3]);
      if (row >= 0 && row < x.dims[2] && column >= 0 && column < x.dims[3])
        visit(x[{at[0], at[1], row, column}], tap[2], tap[3]);
    });
  }

  void convolve(const Value &x) {
    const Window window{between(1, 3), between(1, 2), between(1, 2), between(0, 2), between(0, 2)};
    if (window.before + std::min(x.dims[2], x.dims[3]) + window.after <=
        (window.kernel - 1) * window.dilation)
      return;
    const int groups = groupsOf(x);
    const int inputs = x.dims[1] / groups;
    const int outputs = between(1, 3);
    const Value w = weight({groups * outputs, inputs, window.kernel, window.kernel});
    const Numbers bias = numbers(groups * outputs);
    add(formatv("Conv<group = {0}, {1}>({2}, {3}, {4})", groups, window.attributes(), x.name,
                w.name, constant(formatv("float[{0}]", bias.size()), listed(bias))),
        {x.dims[0], groups * outputs, window.steps(x.dims[2]), window.steps(x.dims[3])},
        [&](Index at) {
          double sum = bias[at[1]];
          for (int input = 0; input < inputs; ++input)
            forTaps(x, window, with(at, 1, at[1] / outputs * inputs + input),
                    [&](double value, int i, int j) { sum += value * w[{at[1], input, i, j}]; });
          return sum;
        });
  }

  void convolveTransposed(const Value &x) {
    const Window window{between(2, 3), between(1, 2), 1, between(0, 1), 0};
    const int extra = between(0, window.stride - 1);
    const Value w = weight({x.dims[1], between(1, 3), window.kernel, window.kernel});
    const auto size = [&](int axis) {
      return window.position(x.dims[axis] - 1, window.kernel) + extra;
    };
    add(formatv("ConvTranspose<output_padding = [{0},{0}], {1}>({2}, {3})", extra,
                window.attributes(), x.name, w.name),
        {x.dims[0], w.dims[1], size(2), size(3)}, [&](Index at) {
          double sum = 0;
          forEach(with(x.dims, 0, 1), [&](Index from) {
            const int i = at[2] - window.position(from[2], 0);
            const int j = at[3] - window.position(from[3], 0);
            if (std::min(i, j) >= 0 && std::max(i, j) < window.kernel)
              sum += x[with(from, 0, at[0])] * w[{from[1], at[1], i, j}];
          });
          return sum;
        });
  }

  void pool(const Value &x) {
    const Window window{between(2, 3), between(1, 2), 1, between(0, 1), between(0, 1)};
    if (window.before + std::min(x.dims[2], x.dims[3]) + window.after < window.kernel)
      return;
    const int kind = between(0, 4);
    const std::array ops = {"MaxPool<", "AveragePool<", "AveragePool<count_include_pad = 1, ",
                            "LpPool<p = 1, ", "LpPool<"};
    add(ops[kind] + window.attributes() + ">(" + x.name + ")",
        {x.dims[0], x.dims[1], window.steps(x.dims[2]), window.steps(x.dims[3])}, [&](Index at) {
          Numbers seen;
          forTaps(x, window, at, [&](double value, int, int) { seen.push_back(value); });
          if (kind > 2) {
            const double p = kind - 2;
            double sum = 0;
            for (const double value : seen)
              sum += std::pow(std::abs(value), p);
            return std::pow(sum, 1 / p);
          }
          const double count = kind == 1 ? seen.size() : std::pow(window.kernel, 2);
          return kind == 0 ? std::ranges::max(seen) : std::reduce(seen.begin(), seen.end()) / count;
        });
  }

  void normalise(const Value &x) {
    std::array<Numbers, 4> p; // Scale, shift, mean and variance.
    std::string call = "BatchNormalization<epsilon = 1.5>(" + x.name;
    for (Numbers &parameter : p) {
      parameter = numbers(x.dims[1]);
      call += ", " + constant(formatv("float[{0}]", x.dims[1]), listed(parameter));
    }
    add(call + ")", x.dims, [&](Index at) {
      const int c = at[1];
      return (x[at] - p[2][c]) / std::sqrt(p[3][c] + 1.5) * p[0][c] + p[1][c];
    });
  }

  void activate(const Value &x) {
    const std::pair<const char *, double (*)(double)> ops[] = {
        {"Relu", [](double a) { return std::max(a, 0.0); }},
        {"Tanh", [](double a) { return std::tanh(a); }},
        {"Softsign", [](double a) { return a / (1 + std::abs(a)); }},
        {"HardSigmoid<alpha = 0.25>", [](double a) { return std::clamp(a / 4 + 0.5, 0.0, 1.0); }}};
    const auto &op = ops[between(0, std::size(ops) - 1)];
    add(formatv("{0}({1})", op.first, x.name), x.dims, [&](Index at) { return op.second(x[at]); });
  }

  void combine(const Value &x) {
    const std::pair<const char *, double (*)(double, double)> ops[] = {
        {"PRelu", [](double a, double b) { return a < 0 ? a * b : a; }},
        {"Add", [](double a, double b) { return a + b; }},
        {"Sub", [](double a, double b) { return a - b; }},
        {"Mul", [](double a, double b) { return a * b; }},
        {"Max", [](double a, double b) { return std::max(a, b); }},
        {"Min", [](double a, double b) { return std::min(a, b); }}};
    const auto &op = ops[between(0, std::size(ops) - 1)];
    Value y = earlier();
    Index dims = x.dims;
    bool fits = &op != ops;
    for (int axis = 0; axis < 4; ++axis) {
      fits &= y.dims[axis] == 1 || y.dims[axis] == x.dims[axis];
      dims[axis] = between(0, 1) == 0 ? 1 : dims[axis];
    }
    y = fits ? y : weight(dims);
    add(formatv("{0}({1}, {2})", op.first, x.name, y.name), x.dims,
        [&](Index at) { return op.second(x[at], y[at]); });
  }

  void multiplyMatrix(const Value &x) {
    const bool isFirst = between(0, 1) == 0;
    const int size = between(1, 5);
    const int batch = between(0, 1) == 0 ? 1 : x.dims[1];
    const Value w = weight({1, batch, isFirst ? x.dims[3] : size, isFirst ? size : x.dims[2]});
    const Value &a = isFirst ? x : w;
    const Value &b = isFirst ? w : x;
    add(formatv("MatMul({0}, {1})", a.name, b.name), with(x.dims, isFirst ? 3 : 2, size),
        [&](Index at) {
          double sum = 0;
          for (int k = 0; k < a.dims[3]; ++k)
            sum += a[with(at, 3, k)] * b[with(at, 2, k)];
          return sum;
        });
  }

  void transpose(const Value &x) {
    Index order = {0, 1, 2, 3};
    for (int axis = 1; axis < 4; ++axis)
      std::swap(order[axis], order[between(0, axis)]);
    add(formatv("Transpose<perm = [{0}]>({1})", listed(order), x.name),
        {x.dims[order[0]], x.dims[order[1]], x.dims[order[2]], x.dims[order[3]]}, [&](Index at) {
          Index from{};
          for (int axis = 0; axis < 4; ++axis)
            from[order[axis]] = at[axis];
          return x[from];
        });
  }

  void reshape(const Value &x) {
    Index dims = x.dims;
    const int moved = std::exchange(dims[between(0, 3)], 1);
    dims[between(0, 3)] *= moved;
    int next = 0;
    add(formatv("Reshape({0}, {1})", x.name, integers({dims.begin(), dims.end()})), dims,
        [&](Index) { return x.elements[next++]; });
  }

  void slice(const Value &x) {
    const int axis = between(0, 3);
    const int start = between(0, x.dims[axis] - 1);
    const int step = std::array{-2, -1, 1, 2}[between(0, 3)];
    const int count = (step > 0 ? x.dims[axis] - 1 - start : start) / std::abs(step) + 1;
    add(formatv("Slice({0}, {1}, {2}, {3}, {4})", x.name, integers({start}),
                integers({step * 9999}), integers({axis - 4}), integers({step})),
        with(x.dims, axis, count),
        [&](Index at) { return x[with(at, axis, start + step * at[axis])]; });
  }

  void concatenate(const Value &x) {
    const int axis = between(0, 3);
    const int size = x.dims[axis];
    Value y = earlier();
    y = with(y.dims, axis, size) == x.dims ? y : weight(with(x.dims, axis, 1));
    add(formatv("Concat<axis = {0}>({1}, {2})", axis, x.name, y.name),
        with(x.dims, axis, size + y.dims[axis]),
        [&](Index at) { return at[axis] < size ? x[at] : y[with(at, axis, at[axis] - size)]; });
  }

  void pad(const Value &x) {
    const int axis = between(0, 3);
    const int last = x.dims[axis] - 1;
    const std::string mode = std::array{"constant", "edge", "reflect"}[between(0, 2)];
    std::vector<int> pads(8);
    for (const int side : {axis, axis + 4})
      pads[side] = between(0, std::min(last, 2));
    add(formatv("Pad<mode = \"{0}\">({1}, {2})", mode, x.name, integers(pads)),
        with(x.dims, axis, pads[axis] + last + 1 + pads[axis + 4]), [&](Index at) {
          const int wanted = at[axis] - pads[axis];
          const int edge = std::clamp(wanted, 0, last);
          if (mode == "constant" && edge != wanted)
            return 0.0;
          return x[with(at, axis, mode == "edge" ? edge : 2 * edge - wanted)];
        });
  }

  /// Softmax is here too, since it reads a whole axis.
  void reduce(const Value &x) {
    const int axis = between(0, 3);
    const int kind = between(0, 2);
    const std::array ops = {"ReduceMax<axes = [{0}]>({1})", "ReduceMean<axes = [{0}]>({1})",
                            "Softmax<axis = {0}>({1})"};
    add(formatv(ops[kind], axis, x.name), kind == 2 ? x.dims : with(x.dims, axis, 1),
        [&](Index at) {
          double most = -HUGE_VAL;
          double sum = 0;
          for (int k = 0; k < x.dims[axis]; ++k) {
            const double other = x[with(at, axis, k)];
            most = std::max(most, other);
            sum += kind == 2 ? std::exp(other - x[at]) : other;
          }
          return std::array{most, sum / x.dims[axis], 1 / sum}[kind];
        });
  }

  std::mt19937 random;
  std::vector<Value> values;
  std::string weights;
  std::string nodes;
};

using RandomGraphs = Import;

TEST_F(RandomGraphs, KeepTheirValuesThroughImportLayoutAndFolding) {
  const char *asked = std::getenv("APPROX_RANDOM_GRAPHS");
  for (int seed = 0; seed < (asked ? std::stoi(asked) : 500); ++seed) {
    const Generator graph(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + graph.text());
    Numbers expected;
    for (const Value &output : graph.outputs())
      llvm::append_range(expected, output.elements);
    const auto matches = testing::Pointwise(testing::DoubleNear(1e-9), expected);
    ASSERT_EQ(load(graph.text()), "");
    ASSERT_THAT(evaluate(*module, graph.input().elements), matches);
    mlir::PassManager passes(&context);
    net::buildPreparePipeline(passes, /*blockPixels=*/true, /*releasesTables=*/true);
    ASSERT_TRUE(mlir::succeeded(passes.run(*module)));
    ASSERT_THAT(evaluate(*module, graph.input().elements), matches);
  }
}

} // namespace
} // namespace approx::test
