// Indices that depend on the model's input.
#include "Evaluator.h"
#include "Fixture.h"

namespace approx::test {
namespace {

using Indices = Import;

/// `x` has six elements, and `i` and `j` are the integers of two more inputs.
std::string indexing(const std::string &nodes) {
  return R"((float[6] x, float[1] a, float[1] b) => (float y) <int64[1] zero = {0},
      int64[1] one = {1}, int64[1] two = {2}, int64[2] grid = {2, 3}, int64[2] column = {-1, 1},
      int64[6] all = {0, 1, 2, 3, 4, 5}, float[6] table = {7, 8, 9, 10, 11, 12}> {
      i = Cast<to = 7>(a)  j = Cast<to = 7>(b) )" +
         nodes + " }";
}

Numbers at(double a, double b = 0) { return {1, 5, 3, 5, 1, 2, a, b}; }

TEST_F(Indices, ReadAndWriteWhereTheySay) {
  const std::tuple<const char *, Numbers, Numbers> cases[] = {
      {"y = Gather(x, i)", at(2.5), {3}},
      {"y = Gather(table, i)", at(-1.5), {12}},
      {"m = Reshape(x, grid)  k = Concat<axis = 0>(i, j)  y = Gather<axis = 1>(m, k)",
       at(2, -3),
       {3, 1, 2, 5}},
      {"m = Reshape(x, grid)  k = Concat<axis = 0>(i, j)  y = GatherND(m, k)", at(1, -1), {2}},
      {"k = Concat<axis = 0>(i, j)  y = GatherElements(table, k)", at(1, 4), {8, 11}},
      {"k = Reshape(i, column)  y = ScatterND(x, k, b)", at(-2, 9), {1, 5, 3, 5, 9, 2}},
      {"k = ArgMax(x)  y = Gather(table, k)", at(0), {8}},
      {"k = ArgMax<select_last_index = 1>(x)  y = Gather(table, k)", at(0), {10}},
      {"y = ArgMin<select_last_index = 1>(x)", at(0), {4}},
      {"k = Mul(i, j)  n = Neg(k)  y = Sub(n, two)", at(3.5, -2.5), {4}},
      {"e = Add(i, two)  k = Range(i, e, one)  y = Gather(x, k)", at(3), {5, 1}},
      {"v = Slice(table, zero, two)  y = OneHot(i, two, v)", at(-1), {7, 8}},
      {"v = Slice(table, zero, two)  y = OneHot(i, two, v)", at(2), {7, 7}},
      {"e = Add(i, two)  y = Slice(x, i, e)", at(1), {5, 3}},
      {"e = Add(i, two)  y = Slice(table, i, e)", at(-3), {10, 11}},
      {"e = Add(i, two)  s = Slice(x, i, e)  y = Concat<axis = 0>(b, s, s)",
       at(2, 9),
       {9, 3, 5, 3, 5}},
      {"s = Slice(x, i, j)  y = Size(s)", at(-100, 4), {4}},
  };
  for (const auto &[nodes, input, expected] : cases)
    EXPECT_THAT(run(indexing(nodes), input), near(expected)) << nodes;
}

// As PyTorch exports x[i:i + 2] = b.
TEST_F(Indices, APatchIsCutOffAtTheEdges) {
  ASSERT_EQ(load(indexing(R"(e = Add(i, two)  k = Slice(all, i, e)  n = Shape(k)  u = Expand(b, n)
      r = Reshape(k, column)  y = ScatterND(x, r, u))")),
            "");
  for (int start = -10; start <= 10; ++start) {
    Numbers expected = at(0);
    expected.resize(6);
    const auto place = [](int bound) { return std::clamp(bound < 0 ? bound + 6 : bound, 0, 6); };
    for (int index = place(start); index < place(start + 2); ++index)
      expected[index] = 9;
    EXPECT_THAT(evaluate(*module, at(start, 9)), near(expected)) << start;
  }
}

TEST_F(Indices, AreUndefinedWhereAnEngineWouldFail) {
  const std::pair<const char *, Numbers> cases[] = {
      {"y = Gather(table, i)", at(6)},
      {"y = Gather(x, i)", at(-7)},
      {"y = Mul(i, j)", at(0x1p32, 0x1p32)},
      {"k = Concat<axis = 0>(i, j)  r = Reshape(k, column)  u = Slice(table, zero, two)"
       " y = ScatterND(table, r, u)",
       at(1, -5)},
      {"e = Add(i, two)  y = Slice(table, i, e)", at(5)}, // It has another shape there.
      {"e = Add(i, two)  y = Slice(table, i, e)", at(1e30)},
  };
  for (const auto &[nodes, input] : cases)
    for (const double y : run(indexing(nodes), input))
      EXPECT_FALSE(std::isfinite(y)) << nodes;
}

TEST_F(Indices, RefuseWhatHasNoFixedForm) {
  const std::pair<const char *, const char *> cases[] = {
      {"y = Range(i, j, one)", "Its length may depend"},
      {"y = Slice(x, zero, i)", "The size of a slice"},
      {"y = Div(i, two)", "Cast them to a float type"},
      {"n = Neg(one)  y = Slice(x, i, zero, zero, n)", "steps backwards"},
      {"y = Slice(x, zero, two, i)", "must be a constant"},
      {"y = Reshape(x, i)", "only with a constant there"},
  };
  for (const auto &[nodes, message] : cases)
    EXPECT_THAT(load(indexing(nodes)), HasSubstr(message)) << nodes;
}

} // namespace
} // namespace approx::test
