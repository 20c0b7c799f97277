#include "approx/Conversion/Parameters.h"

#include "Gain.h"
#include "Network.h"
#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx {
namespace {

/// `asMaximum` reads such tables: at most two weights lead to each output, and each is 1 or -1.
bool onlyCopies(ElementsAttr attribute) {
  const Table table(attribute);
  const ArrayRef<int64_t> sizes = attribute.getShapedType().getShape();
  int64_t left = sizes.size() == 3 ? 2 * sizes[0] * sizes[2] : table.size();
  for (int64_t index = 0; index < table.size(); ++index)
    if (table[index] != 0 && (std::abs(table[index]) != 1 || --left < 0))
      return false;
  return true;
}

/// Replaces whole tables, and so does not look inside what it has put in their place.
AttrTypeReplacer replacerOf(const std::function<Attribute(ElementsAttr)> &replace) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [replace](ElementsAttr table) -> AttrTypeReplacer::ReplaceFnResult<Attribute> {
        if (const Attribute other = replace(table))
          return std::pair(other, WalkResult::skip());
        return std::nullopt;
      });
  return replacer;
}

} // namespace

Parameters Parameters::takeFrom(ModuleOp module) {
  MLIRContext *context = module.getContext();
  Parameters parameters;
  DenseMap<Attribute, int64_t> indices;
  const bool notesWhole = hasLevels(module);
  const auto take = [&](ElementsAttr table, bool fits, bool whole = false) -> ElementsAttr {
    if (!table)
      return {};
    const auto [entry, isNew] = indices.try_emplace(table, indices.size());
    if (isNew)
      parameters.values.push_back(table);
    return weights::ParameterAttr::get(context, table.getShapedType(), entry->second, fits, whole);
  };
  AttrTypeReplacer replacer = replacerOf([&](ElementsAttr table) -> Attribute {
    if (!isa<FloatType>(table.getElementType()) || onlyCopies(table))
      return table;
    const weights::Parts parts(table);
    ElementsAttr taken = take(parts.source, fitsFloat32(table), notesWhole && isWhole(table));
    const ElementsAttr rows = take(parts.rowScales, false);
    const ElementsAttr columns = take(parts.columnScales, false);
    taken = weights::scaled(taken, rows, columns);
    return parts.isTransposed ? transposeEach(taken) : taken;
  });
  module.walk([&](Operation *op) {
    op->setLoc(UnknownLoc::get(context));
    if (op != module)
      op->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    replacer.replaceElementsIn(op);
  });
  return parameters;
}

ElementsAttr Parameters::valueOf(ElementsAttr table) const {
  const Attribute filled = replacerOf([&](ElementsAttr part) -> Attribute {
                             auto parameter = dyn_cast<weights::ParameterAttr>(part);
                             return parameter && parameter.getIndex() < std::ssize(values)
                                        ? values[parameter.getIndex()]
                                        : nullptr;
                           }).replace(table);
  const ArrayRef<int64_t> sizes = table.getShapedType().getShape();
  if (auto norms = dyn_cast<weights::DualNormsAttr>(filled))
    return net::dualNorms(cast<net::TermAttr>(norms.getTerm()), {sizes[0], sizes[1]},
                          norms.getEuclidean());
  if (auto gain = dyn_cast<weights::GainAttr>(filled))
    return gainOf(cast<net::TermAttr>(gain.getTerm()));
  return cast<ElementsAttr>(filled);
}

} // namespace approx
