// ONNX's own tests, for every model whose operators are all in the importer's table.
#include "Evaluator.h"
#include "Fixture.h"
#include "Operators/Table.h"
#include "TensorData.h"

#include <llvm/Support/Regex.h>

namespace approx::test {
namespace {

namespace fs = std::filesystem;

/// The only refusals allowed: a pattern for the names of the tests, and a part of the message.
constexpr std::pair<const char *, const char *> kRefused[] = {
    {"training", "training mode"},
    {"tf_crop|scatternd_(add|multiply)", "which is not supported"},
    {"if_(opt|seq)", "takes a branch"},
    {"STRING", "must hold real numbers"},
    {"dynamicquantize", "only with a constant there"},
    {"pow_types_(float|int..)_float32|pow_types_float$", "raises integers"},
    {"range_float.*expanded", "must be a constant of integers"},
    {"range_float", "Its length may depend"},
    {"onehot", "Cast them to integers"},
    {"identity_(opt|sequence)|loop1[36]_seq", "not a tensor of floats"},
    {"_uint8$", "overflows"},
    {"shape_zero|allowzero|start_out_of_bounds|zero_size_splits|tri[lu]_zero", "no elements"},
    {"with_argmax", "is not supported"},
    {"scan_sum", "opset 8"},
};

/// Tests whose stored outputs are not those of the real-valued function.
constexpr const char *kNotComparable =
    // NumPy rounded these to 16 bits, and holds bfloat16 as integers.
    "cast.*_to_B?FLOAT16|cast.*BFLOAT16_to"
    // This takes a fractional output length, unlike the operator's text and inference engines.
    "|downsample_scales_(linear|cubic)_align_corners"
    // These were computed with 3.1415 for pi.
    "|window.*_expanded"
    // This is stored to four decimals.
    "|gridsample_bicubic"
    // This has a base of 0, where a variable exponent leaves a power undefined.
    "|test_pow$"
    // These use the broadcasting of opset 6, or hold NaN.
    "|operator_add_.*broadcast|PReLU_.*multiparam|operator_(pow|sqrt)";

template <typename Proto>
Proto readProto(const fs::path &path) {
  Proto proto;
  if (!proto.ParseFromString(readFile(path)))
    throw std::invalid_argument("cannot parse " + path.string());
  return proto;
}

const importer::Operator *operatorOf(const onnx::NodeProto &node) {
  importer::GraphNode plain;
  plain.op = node.op_type();
  plain.domain = node.domain();
  return importer::findOperator(plain);
}

std::vector<std::string> supportedTests() {
  std::vector<std::string> names;
  for (const char *suite : {"node", "pytorch-converted", "pytorch-operator"})
    for (const fs::path &path : fs::directory_iterator(fs::path(ONNX_TEST_DATA) / suite))
      if (llvm::all_of(readProto<onnx::ModelProto>(path / "model.onnx").graph().node(),
                       operatorOf) &&
          !llvm::Regex(kNotComparable).match(path.filename().string()))
        names.push_back(fs::path(suite) / path.filename());
  llvm::sort(names);
  return names;
}

/// Some tests are at opset 6. It differs from 7 only by attributes that they do not rely on.
void upgrade(onnx::ModelProto &model) {
  if (model.opset_import(0).version() >= importer::kOldestOpset)
    return;
  model.mutable_opset_import(0)->set_version(importer::kOldestOpset);
  for (onnx::NodeProto &node : *model.mutable_graph()->mutable_node()) {
    auto &attributes = *node.mutable_attribute();
    const auto isGone = [](const auto &x) {
      return x.name() == "is_test" || x.name() == "broadcast";
    };
    attributes.erase(std::remove_if(attributes.begin(), attributes.end(), isGone),
                     attributes.end());
  }
}

class Node : public Import, public testing::WithParamInterface<std::string> {
protected:
  void SetUp() override {
    model = readProto<onnx::ModelProto>(path() / "model.onnx");
    upgrade(model);
    // Its other outputs are statistics for training.
    if (model.graph().node(0).op_type() == "LayerNormalization")
      model.mutable_graph()->mutable_output()->DeleteSubrange(1, 2);
    if (model.graph().node(0).op_type() == "TopK") // Its indices jump.
      model.mutable_graph()->mutable_output()->RemoveLast();
  }

  static fs::path path() { return fs::path(ONNX_TEST_DATA) / GetParam(); }
  static fs::path dataFile(const std::string &role, int index) {
    return path() / "test_data_set_0" / (role + "_" + std::to_string(index) + ".pb");
  }
  static Numbers data(const std::string &role, int index) {
    const auto tensor = readProto<onnx::TensorProto>(dataFile(role, index));
    return importer::decodeTensor(tensor, importer::ExternalData(path())).elements().values();
  }

  /// Makes weights of all inputs but number `variable`.
  void fixInputsExcept(int variable) {
    onnx::GraphProto &graph = *model.mutable_graph();
    for (int index = 0; fs::exists(dataFile("input", index)); ++index)
      if (index != variable && graph.input(index).type().has_tensor_type()) {
        *graph.add_initializer() = readProto<onnx::TensorProto>(dataFile("input", index));
        graph.mutable_initializer()->rbegin()->set_name(graph.input(index).name());
      }
  }

  /// Whether the operators' table promises that this input may be the variable.
  bool mayVary(int index) const {
    const onnx::GraphProto &graph = model.graph();
    if (!fs::exists(dataFile("input", index)) || !graph.input(index).type().has_tensor_type())
      return false;
    const int type = graph.input(index).type().tensor_type().elem_type();
    if (type == onnx::TensorProto::STRING || !importer::ElementType::fromCode(type).isFloat())
      return false;
    if (data("input", index).empty())
      return false;
    return llvm::all_of(graph.node(), [&](const onnx::NodeProto &node) {
      using importer::Variables;
      const Variables allowed = operatorOf(node)->variables;
      if (index > 0)
        return graph.node_size() == 1 && allowed == Variables::Any;
      return allowed != Variables::None || node.op_type() == "Constant";
    });
  }

  void check(const Numbers &input) {
    const std::string error = load(model);
    for (const auto &[pattern, message] : kRefused)
      if (llvm::Regex(pattern).match(GetParam()) && !error.empty()) {
        EXPECT_THAT(error, HasSubstr(message));
        return;
      }
    ASSERT_EQ(error, "");
    Numbers expected;
    for (const auto [index, port] :
         llvm::enumerate(network()->getAttrOfType<mlir::ArrayAttr>(net::kOutputs))) {
      const auto dims = readProto<onnx::TensorProto>(dataFile("output", index)).dims();
      const auto shape = cast<mlir::DictionaryAttr>(port).getAs<mlir::DenseI64ArrayAttr>("shape");
      EXPECT_THAT(shape.asArrayRef().vec(), testing::ElementsAreArray(dims));
      llvm::append_range(expected, data("output", index));
    }
    const Numbers actual = evaluate(*module, input);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t index = 0; index < actual.size(); ++index)
      ASSERT_NEAR(actual[index], expected[index], 1e-5 * (1 + std::abs(expected[index])));
  }

  onnx::ModelProto model;
};

TEST_P(Node, GivesTheStoredOutputs) {
  const onnx::ModelProto original = model;
  const auto inputs = llvm::seq(original.graph().input_size());
  if (inputs.size() > 1 && llvm::all_of(inputs, [&](int index) { return mayVary(index); })) {
    SCOPED_TRACE("with all inputs variable");
    Numbers joined;
    for (const int index : inputs)
      llvm::append_range(joined, data("input", index));
    check(joined);
  }
  for (const int variable : inputs) {
    model = original;
    if (!mayVary(variable))
      continue;
    SCOPED_TRACE("with variable input " + std::to_string(variable));
    fixInputsExcept(variable);
    check(data("input", variable));
  }
  SCOPED_TRACE("with constant inputs");
  model = original;
  fixInputsExcept(-1);
  *model.mutable_graph()->add_input() =
      parse("(float[1] unused) => (float y) { y = Relu(unused) }").graph().input(0);
  check({0});
}

INSTANTIATE_TEST_SUITE_P(Onnx, Node, testing::ValuesIn(supportedTests()),
                         [](const auto &test) { return fs::path(test.param).filename().string(); });

TEST(OperatorTable, HasAnOnnxTestForEachOperator) {
  std::set<std::string> tested;
  for (const std::string &name : supportedTests()) {
    const auto model = readProto<onnx::ModelProto>(fs::path(ONNX_TEST_DATA) / name / "model.onnx");
    for (const onnx::NodeProto &node : model.graph().node())
      tested.insert(node.op_type());
  }
  // Debian's copy of the tests has none for these, so other files here test them.
  tested.insert({"Gelu", "GroupNormalization", "LpNormalization", "LpPool", "Mish",
                 "RMSNormalization", "ArrayFeatureExtractor", "LinearClassifier", "LinearRegressor",
                 "Normalizer", "Scaler", "ZipMap"});
  // test/Engines has these.
  tested.insert({"AffineGrid", "Attention", "CausalConvWithState", "CumProd", "Expm1", "GeGLU",
                 "GlobalLpPool", "LinearAttention", "Log1p", "LogCumSumExp", "RotaryEmbedding",
                 "SwiGLU", "Swish", "TensorScatter"});
  EXPECT_EQ(tested.size(), llvm::count(importer::operatorsAsMarkdown(), '\n') - 2);
}

TEST(OperatorTable, IsCurrentInTheManual) {
  const std::string table = importer::operatorsAsMarkdown();
  EXPECT_TRUE(readFile(OPERATORS_PAGE).ends_with("\n\n" + table))
      << "End docs/operators.md with this table:\n\n"
      << table;
}

} // namespace
} // namespace approx::test
