#include "Table.h"

#include "approx/Import/Import.h"

namespace approx::importer {
namespace {

const std::map<llvm::StringRef, Operator> &operators() {
  static const auto table = [] {
    std::map<llvm::StringRef, Operator> byName;
    for (const auto list :
         {activationOperators, arithmeticOperators,   branchOperators,      choiceOperators,
          classicalOperators,  constantOperators,     convolutionOperators, discreteOperators,
          einsumOperators,     extremumOperators,     indexingOperators,    normalizationOperators,
          productOperators,    quantisationOperators, recurrentOperators,   reductionOperators,
          resizeOperators,     selectionOperators,    softmaxOperators,     sortingOperators,
          viewOperators,       attentionOperators,    prefixOperators,      samplingOperators,
          scatterOperators})
      for (const Operator &op : list())
        if (!byName.emplace(op.name, op).second)
          llvm::report_fatal_error("two operators are called " + op.name);
    return byName;
  }();
  return table;
}

std::string whyAbsent(const GraphNode &node) {
  if (llvm::is_contained({"NonZero", "Compress", "Unique", "NonMaxSuppression"}, node.op) &&
      !node.inputs.empty())
    return llvm::formatv("The size of its output depends on the values in {0},\n"
                         "and a verifier needs every size to be known when it is compiled.",
                         quote(node.inputs[node.op == "Compress" ? node.inputs.size() - 1 : 0]));
  return "This operator is not supported. docs/operators.md lists those that are.";
}

llvm::StringRef wordFor(Variables variables) {
  switch (variables) {
  case Variables::Any:
  case Variables::ShapeOnly:
    return "any";
  case Variables::First:
    return "the first";
  case Variables::None:
    return "none";
  }
  llvm_unreachable("every case returns");
}

} // namespace

const Operator *findOperator(const GraphNode &node) {
  const auto found = operators().find(node.domain.empty() ? node.op : node.domain + "." + node.op);
  return found != operators().end() ? &found->second : nullptr;
}

std::optional<std::string> whyUnsupported(const GraphNode &node, const Operator *op,
                                          llvm::ArrayRef<bool> varies) {
  if (!op)
    return whyAbsent(node);
  if (op->variables != Variables::First && op->variables != Variables::None)
    return std::nullopt;
  for (size_t index = op->variables == Variables::First ? 1 : 0; index < varies.size(); ++index)
    if (varies[index])
      return llvm::formatv("{0} depends on the model's input,\n"
                           "and this operator is supported only with a constant there.",
                           quote(node.inputs[index]));
  return std::nullopt;
}

std::string operatorsAsMarkdown() {
  std::string text = "| Operator | Variable inputs | Remarks |\n|---|---|---|\n";
  for (const Operator &op : llvm::make_second_range(operators()))
    if (!op.name.starts_with(kIdiomDomain))
      text += llvm::formatv("| {0} | {1} | {2} |\n", op.name, wordFor(op.variables), op.remark);
  return text;
}

} // namespace approx::importer

namespace approx {

std::pair<int64_t, int64_t> supportedOpsets() {
  return {importer::kOldestOpset, importer::kNewestOpset};
}

std::vector<llvm::StringRef> supportedOperators() {
  std::vector<llvm::StringRef> names;
  for (const llvm::StringRef name : llvm::make_first_range(importer::operators()))
    if (!name.starts_with(importer::kIdiomDomain))
      names.push_back(name);
  return names;
}

} // namespace approx
