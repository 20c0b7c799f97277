// The `info` subcommand: what was compiled into this verifier.
#include "Printing.h"

namespace approx::verifier {
namespace {

std::vector<std::string> analysesOf(const approx_module &module) {
  std::vector<std::string> names;
  for (const approx_program &program : std::span(module.programs, module.program_count))
    names.emplace_back(program.name);
  return names;
}

void printInfoJson(const Session &session) {
  Writer &out = session.out;
  const Description &model = session.description;
  const approx_module &module = session.module;
  const auto writeTensor = [&](const Tensor &tensor) {
    out.write("{\"name\":", quoteJson(tensor.name), ",\"shape\":", spell(tensor.shape), '}');
  };
  const auto writeField = [&](const approx_field &field) {
    out.write("{\"name\":", quoteJson(field.name),
              ",\"type\":", field.element == APPROX_INTEGER ? "\"i64\"" : "\"f64\"",
              ",\"size\":", field.size, ",\"has_rows\":", field.has_rows ? "true" : "false", '}');
  };
  out.write("{\"inputs\":");
  writeJsonList(out, model.inputs, writeTensor);
  out.write(",\"outputs\":");
  writeJsonList(out, model.outputs, writeTensor);
  out.write(",\"input_size\":", module.input_size, ",\"output_size\":", module.output_size,
            ",\"layers\":", model.layers, ",\"neurons\":", model.neurons,
            ",\"weights\":", model.weights, ",\"constant_bytes\":", module.constants_size,
            ",\"instruction_set\":", quoteJson(module.instruction_set), ",\"analyses\":");
  writeJsonList(out, analysesOf(module));
  out.write(",\"programs\":");
  writeJsonList(out, std::span(module.programs, module.program_count), [&](const auto &program) {
    out.write("{\"name\":", quoteJson(program.name), ",\"kernels\":", program.kernels,
              ",\"work\":", program.work, ",\"least_workspace\":", program.least_workspace,
              ",\"arguments\":");
    const approx_signature &signature = program.signature;
    writeJsonList(out, std::span(signature.arguments, signature.argument_count), writeField);
    out.write(",\"results\":");
    writeJsonList(out, std::span(signature.results, signature.result_count), writeField);
    out.write('}');
  });
  if (model.isDeployed())
    out.write(",\"limit\":", model.limit);
  writeProvenance(session);
  out.write("}\n");
}

void printInfoTable(const Session &session) {
  const Description &model = session.description;
  const approx_module &module = session.module;
  const auto row = [&](std::string_view heading, const auto &...parts) {
    session.out.write(padded(heading, 9), printable(concat(parts...)), '\n');
  };
  for (size_t i = 0; i < model.models.size(); ++i) {
    row("model", model.models[i]);
    if (i < model.sha256.size())
      row("sha256", model.sha256[i]);
  }
  for (const ExternalData &file : model.externalData) {
    row("weights", file.name);
    row("sha256", file.sha256);
  }
  for (const auto &[name, value] : model.options)
    row("option", "--", name, '=', value);
  for (const Tensor &input : model.inputs)
    row("input", input.name, ' ', spell(input.shape));
  for (const Tensor &output : model.outputs)
    row("output", output.name, ' ', spell(output.shape));
  row("size", counted(model.layers, "layer", "layers"), ", ",
      counted(model.neurons, "neuron", "neurons"), ", ",
      counted(model.weights, "weight", "weights"));
  row("version", model.version, ", in ", model.arithmetic, " arithmetic");
  row("processor", module.instruction_set);
  for (const approx_program &program : std::span(module.programs, module.program_count))
    row("program", program.name, " (", counted(program.kernels, "kernel", "kernels"), ')');
}

ExitStatus runInfo(Session &session) {
  (session.json ? printInfoJson : printInfoTable)(session);
  return kRan;
}

} // namespace

Command infoCommand() {
  return {"info",
          "Describe the model and its analyses",
          {},
          runInfo,
          {"--device", "--threads", "--memory", "--timeout", "--shard", "--names"}};
}

} // namespace approx::verifier
