// The ways in which a model can be stored, named, sized, cut and chained.
#include "Evaluator.h"
#include "Fixture.h"
#include "approx/Dialect/Net/Hashes.h"

#include <google/protobuf/unknown_field_set.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>
#include <zlib.h>

namespace approx::test {
namespace {

using Files = Import;

constexpr const char *kScale = "(float[2] x) => (float y) <float[2] w = {2,3}> { y = Mul(x, w) }";

onnx::TensorProto &emptiedWeight(onnx::ModelProto &model) {
  onnx::TensorProto &weight = *model.mutable_graph()->mutable_initializer(0);
  weight.clear_float_data();
  return weight;
}

std::string withExternalWeight(const std::string &location, const std::string &offset = "0") {
  onnx::ModelProto model = parse(kScale);
  onnx::TensorProto &weight = emptiedWeight(model);
  weight.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto &[key, value] : {std::pair("location", location), {"offset", offset}}) {
    weight.add_external_data()->set_key(key);
    weight.mutable_external_data()->rbegin()->set_value(value);
  }
  return model.SerializeAsString();
}

/// The floats 2 and 3.
std::string weightBytes() { return {"\0\0\0\x40\0\0\x40\x40", 8}; }

std::string printed(mlir::Attribute attribute) {
  std::string text;
  llvm::raw_string_ostream(text) << attribute;
  return text;
}

std::string quotedHash(const std::string &bytes) {
  return '"' + llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(bytes)), true) + '"';
}

TEST_F(Files, GzipIsReadWholeOrRefused) {
  const std::string bytes = parse(kScale).SerializeAsString();
  const std::string path = folder / "model.onnx.gz";
  for (const std::string &member : {bytes.substr(0, 9), bytes.substr(9)}) {
    gzFile file = gzopen(path.c_str(), "ab");
    gzwrite(file, member.data(), member.size());
    gzclose(file);
  }
  ASSERT_EQ(loadFiles({path}), "");
  EXPECT_EQ(printed(network()->getAttr(net::kSha256)), "[" + quotedHash(readFile(path)) + "]");
  EXPECT_THAT(evaluate(*module, {1, 1}), ElementsAre(2, 3));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 4);
  EXPECT_THAT(loadFiles({path}), HasSubstr("truncated"));
}

TEST_F(Files, NarrowTypesDecodeFromBothEncodings) {
  struct Case {
    int type;
    std::string raw;
    std::vector<int32_t> fields;
    Numbers values;
  };
  for (const auto &[type, raw, fields, values] :
       {Case{10, "\x01\x3c\x01\x80", {0x3c01, 0x8001}, {1 + 0x1p-10, -0x1p-24}},
        Case{16, "\x81\x3f\x40\xc0", {0x3f81, 0xc040}, {1 + 0x1p-7, -3}},
        Case{3, "\xff\x05", {-1, 5}, {-1, 5}}, Case{22, "\x7e", {0x7e}, {-2, 7}}}) {
    onnx::ModelProto model = parse(kScale);
    onnx::TensorProto &weight = emptiedWeight(model);
    weight.set_data_type(type);
    weight.set_raw_data(raw);
    EXPECT_EQ(run(model, {1, 1}), values);
    weight.clear_raw_data();
    weight.mutable_int32_data()->Add(fields.begin(), fields.end());
    EXPECT_EQ(run(model, {1, 1}), values);
  }
}

TEST_F(Files, ExternalDataIsReadAtItsOffset) {
  write("data/weights", "skip" + weightBytes());
  ASSERT_EQ(loadFiles({write("model.onnx", withExternalWeight("data/weights", "4"))}), "");
  EXPECT_THAT(evaluate(*module, {1, 1}), ElementsAre(2, 3));
  EXPECT_THAT(loadFiles({write("model.onnx", withExternalWeight("data/weights", "5"))}),
              HasSubstr("too short"));
  EXPECT_THAT(loadFiles({write("model.onnx", withExternalWeight("lost.data"))}),
              HasSubstr("\"lost.data\" is missing"));
}

TEST_F(Files, EveryFileIsListedAndHashed) {
  const std::string weights = write("data/weights", "abc" + weightBytes());
  const std::string bytes = withExternalWeight("data/weights", "3");
  const std::string path = write("model.onnx", bytes);
  const std::vector<Model> models = llvm::cantFail(readModels({path}));
  EXPECT_EQ(models.at(0).file.path, path);
  ASSERT_EQ(models[0].externalData.size(), 1U);
  EXPECT_TRUE(std::filesystem::equivalent(models[0].externalData[0].path, weights));

  ASSERT_EQ(loadFiles({path}), "");
  EXPECT_EQ(printed(network()->getAttr(net::kSha256)), "[" + quotedHash(bytes) + "]");
  EXPECT_EQ(printed(network()->getAttr(net::kExternalData)),
            R"([{name = "data/weights", sha256 = )" + quotedHash(readFile(weights)) + "}]");
}

TEST_F(Files, ExternalDataThatIsCutOffMayBeMissing) {
  onnx::ModelProto model;
  ASSERT_TRUE(model.ParseFromString(withExternalWeight("lost.data")));
  *model.mutable_graph()->add_node() = parse("() => () { r = Relu(x) }").graph().node(0);
  options.output = "r";
  EXPECT_THAT(run(model, {-1, 2}), ElementsAre(0, 2));
  EXPECT_FALSE(network()->hasAttr(net::kExternalData));
}

TEST_F(Files, ExternalDataStaysInsideTheFolder) {
  const std::string outside = write("weights", weightBytes());
  std::filesystem::create_directory(folder / "inner");
  std::filesystem::create_symlink(outside, folder / "inner/link");
  for (const char *location : {"../weights", "link", outside.c_str()})
    EXPECT_THAT(loadFiles({write("inner/model.onnx", withExternalWeight(location))}),
                HasSubstr("outside the model's folder"));
}

TEST_F(Files, WeightsListedAsInputsAreConstants) {
  EXPECT_THAT(
      run("(float[2] w, float[2] x) => (float y) <float[2] w = {2,3}> { y = Mul(x, w) }", {1, 1}),
      ElementsAre(2, 3));
}

TEST_F(Files, InputsAndOutputsAreJoinedInOrder) {
  EXPECT_THAT(run("(float[N,2] a, float[1] b) => (float q, float p) { p = Neg(a)  q = Relu(b) }",
                  {1, 2, 3}),
              ElementsAre(3, -1, -2));
  EXPECT_EQ(printed(network()->getAttr(net::kInputs)),
            R"([{name = "a", shape = array<i64: 1, 2>, type = "float32"}, )"
            R"({name = "b", shape = array<i64: 1>, type = "float32"}])");
  EXPECT_EQ(printed(network()->getAttr(net::kOutputs)),
            R"([{name = "q", shape = array<i64: 1>}, {name = "p", shape = array<i64: 1, 2>}])");
}

TEST_F(Files, InputShapeSettlesNamedSizes) {
  const std::string graph = "(float[N,width] a, float[N,width] b) => (float y) { y = Add(a, b) }";
  EXPECT_THAT(load(graph), AllOf(HasSubstr("[N, width]"), HasSubstr("--input-shape")));
  options.inputShape = {1, 2};
  EXPECT_THAT(run(graph, {1, 2, 10, 20}), ElementsAre(11, 22));
  EXPECT_THAT(load("(float[1,3] x) => (float y) { y = Relu(x) }"), HasSubstr("does not fit"));
}

TEST_F(Files, OutputCutsOffWhatIsUnsupported) {
  const std::string graph = "(float[2] x) => (float y) { r = Relu(x)  y = NonZero(r) }";
  options.output = "r";
  EXPECT_THAT(run(graph, {-1, 2}), ElementsAre(0, 2));
  options.output = "absent";
  EXPECT_THAT(load(graph), HasSubstr("no node computes"));
}

TEST_F(Files, NodesMayComeInAnyOrder) {
  EXPECT_THAT(run("(float[1] x) => (float y) { y = Relu(n)  n = Neg(x) }", {-2}), ElementsAre(2));
}

TEST_F(Files, ModelsChainUnlessTheirLayoutsDiffer) {
  const auto negation = [&](const std::string &name, const std::string &shape) {
    return write(name,
                 parse("(float" + shape + " x) => (float y) { y = Neg(x) }").SerializeAsString());
  };
  const std::string first = negation("a.onnx", "[1,2,3]");
  ASSERT_EQ(loadFiles({first, negation("b.onnx", "[N,6]")}), "");
  EXPECT_THAT(evaluate(*module, {1, 2, 3, 4, 5, 6}), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(printed(network()->getAttr(net::kModels)), R"(["a.onnx", "b.onnx"])");
  EXPECT_EQ(loadFiles({first, negation("b.onnx", "[N,C,W]")}), "");
  EXPECT_THAT(loadFiles({first, negation("b.onnx", "[1,3,2]")}),
              AllOf(HasSubstr("b.onnx: error"), HasSubstr("[1, 3, 2]"), HasSubstr("[1, 2, 3]")));
}

TEST_F(Files, FunctionsAreInlinedWithTheirAttributes) {
  onnx::ModelProto model = parse(R"((float[1] x) => (float a, float b)
      { a = local.Twice<slope = 0.5>(x)  b = local.Twice(x) }
      <domain: "local"> Twice <slope> (p) => (q) { t = local.Once<k: float = @slope>(p)  q = Add(t, t) }
      <domain: "local"> Once <k> (p) => (q) { q = LeakyRelu<alpha: float = @k>(p) })");
  EXPECT_THAT(run(model, {-1}), ElementsAre(-1, -2 * 0.01F));

  onnx::AttributeProto fallback = model.graph().node(0).attribute(0);
  fallback.set_f(4);
  constexpr int kAttributeProtoField = 11;
  model.mutable_functions(0)->mutable_unknown_fields()->AddLengthDelimited(
      kAttributeProtoField, fallback.SerializeAsString());
  EXPECT_THAT(run(model, {-1}), ElementsAre(-1, -8));
}

} // namespace
} // namespace approx::test
