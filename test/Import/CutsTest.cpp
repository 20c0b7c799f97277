// --input and --fix.
#include "Fixture.h"

namespace approx::test {
namespace {

class Cuts : public Import {
protected:
  /// The sum of the unmasked tokens' embeddings, times the number of tokens.
  const std::string text = R"((int64[N,T] ids, int64[N,T] mask) => (float y)
      <float[3,2] table = {1, 2, 3, 4, 5, 6}, int64[1] one = {1}, int64[1] two = {2}> {
      e = Gather(table, ids)  f = Cast<to = 1>(mask)  m = Unsqueeze(f, two)  kept = Mul(e, m)
      s = Shape<start = 1>(ids)  n = Cast<to = 1>(s)  t = ReduceSum(kept, one)  y = Mul(t, n) })";
  const std::string skipping =
      "(float[2] x) => (float y) { a = Relu(x)  b = Neg(a)  y = Add(b, x) }";
};

TEST_F(Cuts, AnEmbeddingsOutputIsTheInput) {
  EXPECT_THAT(load(text),
              AllOf(HasSubstr("\"ids\" is not a tensor of floats"), HasSubstr("--input")));
  options.inputs = {"e"};
  options.fixed = {"mask=1,0,1"};
  EXPECT_THAT(run(text, {1, 2, 10, 20, 100, 200}), ElementsAre(303, 606));
  const auto given = network()->getAttrOfType<mlir::DictionaryAttr>("net.options");
  EXPECT_EQ(given.getAs<mlir::StringAttr>("input").str(), "e");
  EXPECT_EQ(given.getAs<mlir::StringAttr>("fix").str(), "mask=1,0,1");
}

TEST_F(Cuts, OneNumberFillsTheShapeThatTheInputImplies) {
  options.inputs = {"e"};
  options.fixed = {"mask=1"};
  EXPECT_THAT(load(text), HasSubstr("every size to be known"));
  options.inputShape = {1, 2, 2};
  EXPECT_THAT(run(text, {1, 2, 10, 20}), ElementsAre(22, 44));
  options.inputShape = {1, 2, 3};
  EXPECT_THAT(load(text), HasSubstr("does not fit"));
}

TEST_F(Cuts, NoOtherInputIsGuessed) {
  options.inputs = {"e"};
  options.inputShape = {1, 2, 2};
  EXPECT_THAT(load(text), HasSubstr("also needs its input \"mask\""));
  options = {};
  options.inputs = {"a"};
  EXPECT_THAT(load(skipping), HasSubstr("also needs its input \"x\""));
  // Only a shape is read, but that follows from the elements.
  const std::string sized = R"((float[1] x, int64[1] n) => (float y) { a = Relu(x)
      c = ConstantOfShape(n)  s = Size(c)  f = Cast<to = 1>(s)  y = Mul(a, f) })";
  EXPECT_THAT(load(sized), HasSubstr("also needs its input \"n\""));
  options.fixed = {"n=3"};
  EXPECT_THAT(run(sized, {-2}), ElementsAre(-6));
}

TEST_F(Cuts, InputsComeInTheOrderInWhichTheyAreNamed) {
  options.inputs = {"a", "x"};
  EXPECT_THAT(run(skipping, {1, -2, 10, 20}), ElementsAre(9, 22));
  options.inputs = {"a"};
  options.output = "b";
  EXPECT_THAT(run(skipping, {1, -2}), ElementsAre(-1, 2));
}

TEST_F(Cuts, AFixedFloatIsRoundedToItsType) {
  options.fixed = {"a=0.1"};
  EXPECT_THAT(run("(float[2] a, float[2] b) => (float y) { y = Mul(a, b) }", {1, 2}),
              ElementsAre(0.1F, 2 * 0.1F));
}

TEST_F(Cuts, AnIdiomDoesNotReachPastTheCut) {
  options.inputs = {"r", "x"};
  EXPECT_THAT(
      run("(float[1] x) => (float y) { s = Sign(x)  a = Abs(x)  r = Relu(a)  y = Mul(s, r) }",
          {5, -2}),
      ElementsAre(-5));
}

TEST_F(Cuts, AStatedShapeSparesWhatComesBefore) {
  onnx::ModelProto model = parse("(float[2] x) => (float y) { u = Unknown(x)  y = Neg(u) }");
  options.inputs = {"u"};
  EXPECT_THAT(load(model), HasSubstr("infer_shapes"));
  *model.mutable_graph()->add_value_info() =
      parse("(double[3] u) => (float y) { y = Neg(u) }").graph().input(0);
  EXPECT_THAT(run(model, {1, 2, 3}), ElementsAre(-1, -2, -3));
}

TEST_F(Cuts, MistakesAreNamed) {
  options.inputs = {"e"};
  options.inputShape = {1, 3, 2};
  for (const auto &[fixed, words] : {std::pair{"masks=1", R"(They are "ids", "mask")"},
                                     {"mask", "list of numbers"},
                                     {"mask=1,,0", "list of numbers"},
                                     {"mask=0.5", "cannot hold"},
                                     {"mask=nan", "cannot hold"},
                                     {"mask=9007199254740993", "cannot hold"},
                                     {"mask=1,1", "does not fit"}}) {
    options.fixed = {fixed};
    EXPECT_THAT(load(text), HasSubstr(words)) << fixed;
  }
  options = {};
  options.fixed = {"mask=1,1,1", "ids=1,2"};
  options.inputs = {"kept", "n"};
  EXPECT_THAT(load(text), HasSubstr("gives 2 numbers"));
  options = {};
  for (const auto &[inputs, words] :
       {std::pair<std::vector<std::string>, const char *>{{"absent"}, "no node computes"},
        {{"a", "a"}, "more than once"},
        {{"a", "b", "x"}, "no output depends"}}) {
    options.inputs = inputs;
    EXPECT_THAT(load(skipping), HasSubstr(words)) << inputs.front();
  }
}

} // namespace
} // namespace approx::test
