// From a file to a `Graph`.
#include "Declared.h"
#include "Graph.h"
#include "Refusal.h"
#include "TensorData.h"

#include <google/protobuf/unknown_field_set.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <onnx/onnx_pb.h>
#include <zlib.h>

#include <cstring>
#include <set>

namespace approx::importer {
namespace {

// Fields that ONNX added after the schema that we build against.
constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;

std::vector<std::string> newerField(const google::protobuf::UnknownFieldSet &fields, int number) {
  std::vector<std::string> values;
  for (int index = 0; index < fields.field_count(); ++index) {
    const google::protobuf::UnknownField &field = fields.field(index);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      values.push_back(field.length_delimited());
  }
  return values;
}

using Bytes = llvm::SmallVector<char, 0>;
constexpr size_t kBlock = 1 << 20;

void checkSize(uint64_t size) {
  if (size > INT32_MAX)
    refuse("An ONNX file holds at most 2 GB. Save the model with external data.");
}

/// `fill` writes at most `kBlock` bytes, and returns how many.
size_t appendBlock(Bytes &bytes, llvm::function_ref<size_t(char *)> fill) {
  const size_t before = bytes.size();
  bytes.resize_for_overwrite(before + kBlock);
  bytes.truncate(before + fill(&bytes[before]));
  checkSize(bytes.size());
  return bytes.size() - before;
}

/// A copy, which stays as it is if the model is exported again meanwhile.
std::unique_ptr<llvm::MemoryBuffer> readFile(const std::string &path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file)
    refuse("The file cannot be opened: {0}. Check its path.", std::strerror(errno));
  Bytes bytes;
  std::error_code isStream;
  if (const uint64_t size = std::filesystem::file_size(path, isStream); !isStream) {
    checkSize(size);
    bytes.reserve(size + kBlock);
  }
  const auto read = [&](char *block) { return std::fread(block, 1, kBlock, file.get()); };
  while (appendBlock(bytes, read) == kBlock)
    continue;
  if (std::ferror(file.get()))
    refuse("The file cannot be read: {0}. Check its path.", std::strerror(errno));
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                         /*RequiresNullTerminator=*/false);
}

bool isGzip(llvm::StringRef bytes) { return bytes.starts_with("\x1f\x8b"); }

Bytes gunzip(llvm::StringRef packed) {
  constexpr int kExpectsGzip = 16;
  z_stream stream{};
  stream.next_in = const_cast<Bytef *>(packed.bytes_begin());
  stream.avail_in = packed.size();
  int status = inflateInit2(&stream, MAX_WBITS + kExpectsGzip);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  Bytes bytes;
  while (status == Z_OK) {
    appendBlock(bytes, [&](char *block) {
      stream.next_out = reinterpret_cast<Bytef *>(block);
      stream.avail_out = kBlock;
      status = inflate(&stream, Z_NO_FLUSH);
      return kBlock - stream.avail_out;
    });
    if (status == Z_STREAM_END && isGzip(packed.take_back(stream.avail_in)))
      status = inflateReset(&stream); // A gzip file may have several members.
  }
  if (status != Z_STREAM_END)
    refuse("The gzipped ONNX file is truncated or damaged. Copy it again.");
  return bytes;
}

std::shared_ptr<const onnx::ModelProto> parseModel(llvm::StringRef stored) {
  const Bytes unpacked = isGzip(stored) ? gunzip(stored) : Bytes();
  const auto bytes = isGzip(stored) ? llvm::StringRef(unpacked.data(), unpacked.size()) : stored;
  if (bytes.empty())
    refuse("The file is empty, so it is not an ONNX model. Export or copy the model again.");
  auto model = std::make_shared<onnx::ModelProto>();
  if (!model->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model->has_graph())
    refuse("The file is truncated, damaged or not an ONNX model.\n"
           "Copy it again, or export the model to ONNX.");
  return model;
}

std::string domainOf(const std::string &name) { return name == "ai.onnx" ? "" : name; }

std::map<std::string, int64_t> readOpsets(const onnx::ModelProto &model) {
  std::map<std::string, int64_t> opsets;
  for (const auto &opset : model.opset_import()) {
    int64_t &version = opsets[domainOf(opset.domain())];
    version = std::max(version, opset.version());
  }
  // ONNX requires that a function's operators mean the same under the model's opsets.
  for (const onnx::FunctionProto &function : model.functions())
    for (const auto &opset : function.opset_import())
      opsets.try_emplace(domainOf(opset.domain()), opset.version());
  if (opsets.empty())
    refuse("The ONNX file names no opset, so it may be truncated. Copy or export it again.");
  const int64_t version = opsets.try_emplace("", kNewestOpset).first->second;
  if (version < kOldestOpset || version > kNewestOpset)
    refuse("It uses ONNX opset {0}, and opsets {1} to {2} are supported.\n"
           "Export it with one of those, or convert it with onnx.version_converter.",
           version, kOldestOpset, kNewestOpset);
  return opsets;
}

GraphInput readInput(const onnx::ValueInfoProto &info) {
  const auto &type = info.type().tensor_type();
  if (!info.type().has_tensor_type() || type.elem_type() == onnx::TensorProto::STRING)
    refuse("Its input {0} is not a tensor of floats, and a verifier's inputs are real numbers.\n"
           "Export the model with a float input.",
           quote(info.name()));
  const ElementType element = ElementType::fromCode(type.elem_type());
  if (!type.has_shape())
    return {info.name(), element, std::nullopt};
  std::vector<GraphInput::Size> sizes;
  for (const auto &size : type.shape().dim())
    sizes.push_back({size.dim_value(), size.dim_param()});
  return {info.name(), element, sizes};
}

struct Reader {
  std::shared_ptr<const onnx::ModelProto> model;
  std::shared_ptr<ExternalData> data;
  std::map<std::string, int64_t> opsets;

  /// `proto` belongs to `owner`, which the result keeps alive.
  StoredTensor store(const onnx::TensorProto &proto, std::shared_ptr<const void> owner) const {
    if (const std::optional<std::string> location = externalLocation(proto))
      data->add(*location);
    return [&proto, owner = std::move(owner), data = data] { return decodeTensor(proto, *data); };
  }

  AttributeValue read(const onnx::AttributeProto &proto, std::shared_ptr<const void> owner) const {
    if (!proto.ref_attr_name().empty())
      return AttributeReference{proto.ref_attr_name()};
    switch (proto.type()) {
    case onnx::AttributeProto::INT:
      return proto.i();
    case onnx::AttributeProto::FLOAT:
      return double{proto.f()};
    case onnx::AttributeProto::STRING:
      return proto.s();
    case onnx::AttributeProto::INTS:
      return Dims(proto.ints().begin(), proto.ints().end());
    case onnx::AttributeProto::FLOATS:
      return std::vector<double>(proto.floats().begin(), proto.floats().end());
    case onnx::AttributeProto::STRINGS:
      return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    case onnx::AttributeProto::TENSOR:
      return store(proto.t(), std::move(owner));
    default:
      return std::monostate();
    }
  }

  /// What a node and a function have in common.
  template <typename Proto>
  static GraphNode readSignature(const Proto &proto, const std::string &op, int overloadField) {
    const std::vector<std::string> overload = newerField(proto.unknown_fields(), overloadField);
    return {.name = proto.name(),
            .op = op,
            .domain = domainOf(proto.domain()),
            .overload = overload.empty() ? "" : overload.back(),
            .inputs = {proto.input().begin(), proto.input().end()},
            .outputs = {proto.output().begin(), proto.output().end()},
            .attributes = {}};
  }

  std::vector<GraphNode>
  read(const google::protobuf::RepeatedPtrField<onnx::NodeProto> &protos) const {
    std::vector<GraphNode> nodes;
    for (const onnx::NodeProto &proto : protos) {
      GraphNode node = readSignature(proto, proto.op_type(), kNodeOverloadField);
      if (node.name.empty() && !node.outputs.empty())
        node.name = node.outputs.front();
      for (const onnx::AttributeProto &attribute : proto.attribute())
        node.attributes[attribute.name()] = std::make_shared<AttributeValue>(
            attribute.has_g() ? readBranch(attribute.g(), node) : read(attribute, model));
      nodes.push_back(std::move(node));
    }
    return nodes;
  }

  /// Without its inputs.
  Graph read(const onnx::GraphProto &proto) const {
    if (proto.sparse_initializer_size() > 0)
      refuse("It stores weights as sparse tensors. Save the model with dense weights.");
    Graph graph;
    graph.opsets = opsets;
    for (const onnx::TensorProto &weight : proto.initializer())
      if (!graph.weights.try_emplace(weight.name(), store(weight, model)).second)
        refuse("It has two weights named {0}. Export the model again.", quote(weight.name()));
    for (const onnx::ValueInfoProto &output : proto.output())
      graph.outputs.push_back(output.name());
    graph.nodes = read(proto.node());
    return graph;
  }

  Branch readBranch(const onnx::GraphProto &proto, GraphNode &owner) const {
    const auto graph = std::make_shared<Graph>(read(proto));
    std::set<std::string> outside(graph->outputs.begin(), graph->outputs.end());
    for (const GraphNode &node : graph->nodes)
      outside.insert(node.inputs.begin(), node.inputs.end());
    for (const GraphNode &node : graph->nodes)
      for (const std::string &name : node.outputs)
        outside.erase(name);
    for (const onnx::ValueInfoProto &parameter : proto.input())
      if (!graph->weights.contains(parameter.name())) {
        graph->inputs.push_back({parameter.name(), kFloat64, std::nullopt});
        outside.erase(parameter.name());
      }
    const Branch branch{graph, owner.inputs.size(), graph->inputs.size()};
    for (const std::string &name : outside)
      if (!name.empty() && !graph->weights.contains(name)) {
        graph->inputs.push_back({name, kFloat64, std::nullopt});
        owner.inputs.push_back(name);
      }
    return branch;
  }

  Function read(const onnx::FunctionProto &proto) const {
    GraphNode signature = readSignature(proto, proto.name(), kFunctionOverloadField);
    for (const std::string &bytes : newerField(proto.unknown_fields(), kFunctionDefaultsField)) {
      const auto attribute = std::make_shared<onnx::AttributeProto>();
      if (!attribute->ParseFromString(bytes))
        refuse("The ONNX function {0} is damaged. Export the model again.", quote(proto.name()));
      signature.attributes[attribute->name()] =
          std::make_shared<AttributeValue>(read(*attribute, attribute));
    }
    return {std::move(signature), read(proto.node())};
  }
};

} // namespace

std::vector<GraphInput> listedInputs(const Model &model, size_t count) {
  const auto proto = parseModel(model.file.bytes->getBuffer());
  std::vector<GraphInput> inputs;
  if (std::cmp_equal(proto->graph().input_size(), count))
    llvm::transform(proto->graph().input(), std::back_inserter(inputs), readInput);
  return inputs;
}

Model readModel(const std::string &path) {
  const SourceFile file{path, std::filesystem::path(path).filename(), readFile(path)};
  const auto model = parseModel(file.bytes->getBuffer());
  const auto data = std::make_shared<ExternalData>(
      std::filesystem::canonical(std::filesystem::absolute(path).parent_path()));
  const Reader reader{model, data, readOpsets(*model)};
  Graph graph = reader.read(model->graph());
  for (const onnx::ValueInfoProto &input : model->graph().input())
    if (!graph.weights.contains(input.name()))
      graph.inputs.push_back(readInput(input));
  for (const onnx::ValueInfoProto &value : model->graph().value_info())
    if (llvm::is_contained({onnx::TensorProto::FLOAT, onnx::TensorProto::DOUBLE,
                            onnx::TensorProto::FLOAT16, onnx::TensorProto::BFLOAT16},
                           value.type().tensor_type().elem_type()))
      graph.described.push_back(readInput(value));
  std::vector<Function> functions;
  for (const onnx::FunctionProto &function : model->functions())
    functions.push_back(reader.read(function));
  graph.nodes = inlineFunctions(graph.nodes, functions);
  return {file, data->files(), std::make_shared<Graph>(std::move(graph))};
}

} // namespace approx::importer
