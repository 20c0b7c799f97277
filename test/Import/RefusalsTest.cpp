// A model that cannot be verified gets a message with the file, the node, the cause and a way out.
#include "Fixture.h"

namespace approx::test {
namespace {

using Refusals = Import;

TEST_F(Refusals, ListEveryUnsupportedNodeAndSuggestACut) {
  const std::string path = folder / "model.onnx";
  EXPECT_EQ(load(R"((float[2] x) => (float y)
      { scores = Relu(x)  n = NonZero(scores)  m = Neg(n)  y = Hardmax(m)  dead = Det(x) })"),
            path + R"(: error: cannot verify node "n" (NonZero, opset 17)
  The size of its output depends on the values in "scores",
  and a verifier needs every size to be known when it is compiled.
note: everything before this node is supported. To verify that part:
  approx-opt )" +
                path + R"( --output=scores
note: 1 more node is unsupported: "y" (Hardmax, opset 17))");
}

TEST_F(Refusals, TellVariablesFromShapesAfterAFailure) {
  EXPECT_THAT(load(R"((float[2] x) => (float a, float b, float c) { n = Hardmax(x)
      s = Shape(n)  a = Mod(s, s)  b = Mod(n, n)  c = other.Relu(n) })"),
              testing::EndsWith("2 more nodes are unsupported:\n  \"b\" (Mod, opset 17)\n"
                                "  \"c\" (other.Relu, opset unknown)"));
}

TEST_F(Refusals, KeepNamesAsText) {
  onnx::ModelProto model = parse("(float[2] x) => (float y) { r = Relu(x)  y = Hardmax(r) }");
  model.mutable_graph()->mutable_node(0)->set_output(0, "it's $r");
  model.mutable_graph()->mutable_node(1)->set_input(0, "it's $r");
  model.mutable_graph()->mutable_node(1)->set_name("{0}\x1b[2J");
  EXPECT_THAT(load(model),
              AllOf(HasSubstr(R"("{0}\1B[2J")"), HasSubstr(R"('--output=it'\''s $r')")));
}

TEST_F(Refusals, NameTheFaultOfAFile) {
  EXPECT_THAT(loadFiles({folder / "absent.onnx"}), HasSubstr("No such file"));
  EXPECT_THAT(loadFiles({folder}), HasSubstr("Is a directory"));
  EXPECT_THAT(loadFiles({write("model.onnx", "")}), HasSubstr("empty"));
  const std::string graph = "(float[2] x) => (float y) { y = Relu(x) }";
  EXPECT_THAT(load(graph, 6), HasSubstr("opsets 7 to 29"));
  EXPECT_THAT(load(graph, 30), HasSubstr("opsets 7 to 29"));
  const std::string bytes = parse(graph).SerializeAsString();
  for (size_t length = 1; length < bytes.size(); ++length)
    EXPECT_THAT(loadFiles({write("model.onnx", bytes.substr(0, length))}), HasSubstr("truncated"));
}

TEST_F(Refusals, NameAWeightThatIsNotFinite) {
  onnx::ModelProto model = parse("(float[1] x) => (float y) <float w = {0}> { y = Add(x, w) }");
  for (const float weight : {NAN, INFINITY}) {
    model.mutable_graph()->mutable_initializer(0)->set_float_data(0, weight);
    EXPECT_THAT(load(model), HasSubstr("\"w\" holds a NaN or an infinity"));
  }
}

TEST_F(Refusals, NameTheFaultOfANode) {
  const std::pair<const char *, const char *> cases[] = {
      {"y = Div(x, zero)", "divides by zero"},
      {"w = Mul(huge, huge)  y = Mul(x, w)", "overflows"},
      {"y = BatchNormalization(x, minus, minus, minus, minus)", "square root of a negative"},
      {"y = Pow(minus, x)", "not positive"},
      {"y = Tile(pair, x)", "\"x\" depends on the model's input"},
      {"y = PRelu(zero, pair)", "slope of shape [2]"},
      {"y = MaxPool<kernel_shape = [1], pads = [1,0]>(x)", "only padding"},
      {"y = Cast<to = 17>(x)", "floats of under 16 bits"},
      {"i = Cast<to = 7>(x)  t = Transpose(i)  y = Div(t, two)",
       "computes with the integers of \"t\""},
      {"i = Cast<to = 7>(x)  y = Cast<to = 3>(i)", "may not hold them"},
      {"l = Log(x)  c = Greater(x, zero)  y = Where(c, l, zero)", "may be undefined"},
      {"y = Add(x, pair)", "shapes [1, 1, 3] and [2]"},
      {"y = MatMul(x, pair)", "inner sizes differ"},
      {"y = Reshape(x, two)", "cannot give the shape [2]"},
      {"y = Gather(x, two)", "index 2 is outside"},
      {"y = Transpose<perm = [0,0,1]>(x)", "axis twice"},
      {"y = AveragePool<kernel_shape = [4]>(x)", "does not fit"},
      {"y = AveragePool<kernel_shape = [1], strides = [0]>(x)", "strides is [0]"},
      {R"(y = AveragePool<kernel_shape = [1], strides = [3], auto_pad = "SAME_UPPER">(x))",
       "engines disagree"},
      {"y = Relu<limit = 6.0>(x)", "attribute \"limit\" is not supported"},
      {"y = LeakyRelu<alpha = 1>(x)", "wrong type"},
      {"y = Add(x, zero, zero)", "one too many"},
      {"y = Add(x)", "lacks input number 2"},
      {"y = Add(x, absent)", "nothing defines"},
      {"y = Add(x, z)  z = Relu(y)", "depends on itself"},
      {"y = Relu(x)  y = Neg(x)", "twice"},
      {"y = Expand(x, vast)", "the limit is"},
  };
  for (const auto &[nodes, cause] : cases)
    EXPECT_THAT(load(std::string(R"((float[1,1,3] x) => (float y) <float zero = {0},
        double huge = {1.0e300}, float[1] minus = {-1}, float[2] pair = {1,2}, int64[1] two = {2},
        int64[3] vast = {4000000000,4000000000,3}> {)") +
                     nodes + "}"),
                HasSubstr(cause));
}

TEST_F(Refusals, StopARecursiveFunction) {
  EXPECT_THAT(load(R"((float[1] x) => (float y) { y = local.Again(x) }
      <domain: "local"> Again (p) => (q) { q = local.Again(p) })"),
              HasSubstr("calls itself"));
}

} // namespace
} // namespace approx::test
