// Einstein summation, as a matrix product for each operand after the first.
#include "Products.h"
#include "Reductions.h"
#include "Table.h"

#include <llvm/ADT/StringExtras.h>

using llvm::StringRef;

namespace approx::importer {
namespace {

/// One label for each axis: a letter, or for the axes of an ellipsis a small number that counts
/// them from the right.
struct Labelled {
  Tensor tensor;
  std::string labels;
};

std::string labelsOf(StringRef term, int64_t rank) {
  const auto [before, after] = term.split("...");
  const int64_t unnamed = rank - std::ssize(before) - std::ssize(after);
  if (!llvm::all_of((before + after).str(), llvm::isAlpha) || unnamed < 0 ||
      (unnamed > 0 && before == term))
    refuse("The part {0} of its equation does not fit a tensor of {1} axes.", quote(term), rank);
  std::string labels = before.str();
  for (int64_t axis = unnamed; axis > 0; --axis)
    labels += static_cast<char>(axis);
  return labels + after.str();
}

class Summation {
public:
  explicit Summation(Emitter &emit) : emit(emit) {}

  void add(const Labelled &operand) {
    for (const auto [label, size] : llvm::zip(operand.labels, operand.tensor.dims())) {
      int64_t &known = sizes.try_emplace(label, size).first->second;
      known = broadcastDims({known}, {size}).front();
    }
    operands.push_back(operand);
  }

  /// Without a term for the result, it has the ellipsis and then the letters that occur once.
  std::string resultLabels(std::optional<StringRef> term) const {
    const std::string unnamed = labelsWhere(std::not_fn(llvm::isAlpha));
    if (!term)
      return labelsOf("...", std::ssize(unnamed)) + labelsWhere([&](char label) {
               return llvm::isAlpha(label) && StringRef(labelsFrom(0)).count(label) == 1;
             });
    const std::string labels =
        labelsOf(*term, std::ssize(*term) + (term->contains("...") ? std::ssize(unnamed) - 3 : 0));
    if (labelsWhere([&](char label) { return has(labels, label); }).size() != labels.size())
      refuse("The result {0} of its equation repeats a letter, or has a new one.", quote(*term));
    return labels;
  }

  Tensor sum(const std::string &wanted) const {
    Labelled all = operands.front();
    for (size_t next = 1; next < operands.size(); ++next)
      all = contracted(all, operands[next], wanted + labelsFrom(next + 1));
    const std::string rest =
        labelsWhere([&](char label) { return has(all.labels, label) && !has(wanted, label); });
    const Tensor rows = arranged(all, {wanted, rest});
    return (rest.empty() ? rows : reduceAxes(emit, rows, {1}, false)).reshaped(dimsOf(wanted));
  }

private:
  static bool has(StringRef labels, char label) { return labels.contains(label); }

  /// In alphabetical order.
  std::string labelsWhere(llvm::function_ref<bool(char)> holds) const {
    std::string labels;
    llvm::copy_if(llvm::make_first_range(sizes), std::back_inserter(labels), holds);
    return labels;
  }

  std::string labelsFrom(size_t first) const {
    std::string labels;
    for (const Labelled &operand : llvm::drop_begin(operands, first))
      labels += operand.labels;
    return labels;
  }

  Dims dimsOf(StringRef labels) const {
    return llvm::map_to_vector(labels, [&](char label) { return sizes.at(label); });
  }

  /// Has one axis for each group of labels. A label on several axes takes their diagonal.
  Tensor arranged(const Labelled &x, llvm::ArrayRef<std::string> groups) const {
    std::map<char, int64_t> strides;
    for (const auto [label, size, stride] :
         llvm::zip(x.labels, x.tensor.dims(), stridesOf(x.tensor.dims())))
      strides[label] += size == 1 ? 0 : stride;
    const std::string labels = llvm::join(groups, "");
    return emit.pick(
        x.tensor,
        llvm::map_to_vector(groups, [&](StringRef group) { return countOf(dimsOf(group)); }),
        stridedIndices(dimsOf(labels),
                       llvm::map_to_vector(labels, [&](char label) { return strides[label]; })));
  }

  /// Sums over the labels that both have, unless they are `needed` later.
  Labelled contracted(const Labelled &a, const Labelled &b, const std::string &needed) const {
    std::string batch;
    std::string rows;
    std::string inner;
    std::string columns;
    for (const char label : llvm::make_first_range(sizes))
      if (has(a.labels, label))
        (!has(b.labels, label) ? rows : has(needed, label) ? batch : inner) += label;
      else if (has(b.labels, label))
        columns += label;
    const Tensor left = arranged(a, {batch, rows, inner});
    const Tensor right = arranged(b, {batch, inner, columns});
    const std::string labels = batch + rows + columns;
    return {product(emit, left, right).reshaped(dimsOf(labels)), labels};
  }

  Emitter &emit;
  std::vector<Labelled> operands;
  std::map<char, int64_t> sizes;
};

Tensor einsum(Node &node) {
  constexpr size_t kMostOperands = 64;
  std::string equation = node.attribute<std::string>("equation");
  std::erase(equation, ' ');
  const auto [terms, result] = StringRef(equation).split("->");
  if (terms.count(',') >= kMostOperands)
    refuse("It has more than {0} operands, which is the limit.", kMostOperands);
  Summation summation(node.emit);
  llvm::SmallVector<StringRef> parts;
  terms.split(parts, ',');
  for (const auto [index, term] : llvm::enumerate(parts)) {
    const Tensor &x = node.inputWithAxes(index, 0);
    summation.add({x, labelsOf(term, x.rank())});
  }
  return summation.sum(
      summation.resultLabels(terms == equation ? std::nullopt : std::optional(result)));
}

} // namespace

std::vector<Operator> einsumOperators() { return {{"Einsum", einsum, Variables::Any}}; }

} // namespace approx::importer
