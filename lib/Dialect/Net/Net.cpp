#include "approx/Dialect/Net/Net.h"

#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Table.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>

using namespace mlir;

#include "NetDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "NetAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "NetOps.cpp.inc"

namespace approx::net {

void NetDialect::initialize() {
  getContext()->loadDialect<weights::WeightsDialect>();
  memo = std::make_shared<Memo>();
  addAttributes<TermAttr, GridAttr, ActivationAttr>();
  addOperations<
#define GET_OP_LIST
#include "NetOps.cpp.inc"
      >();
}

Shape shapeOf(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  return {type.getDimSize(0), type.getDimSize(1)};
}

RankedTensorType valueType(MLIRContext *context, Shape shape) {
  return RankedTensorType::get({shape.sites, shape.channels}, Float64Type::get(context));
}

std::optional<double> limitAround(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  const auto limit = op->getAttrOfType<FloatAttr>(kLimit);
  return limit ? std::optional(limit.getValueAsDouble()) : std::nullopt;
}

TermAttr makeTerm(std::vector<Edge> edges, ElementsAttr matrices, double slack) {
  MLIRContext *context = matrices.getContext();
  llvm::stable_sort(edges, [](const Edge &a, const Edge &b) { return a.output < b.output; });
  std::vector<int32_t> flat;
  flat.reserve(3 * edges.size());
  for (const Edge &edge : edges)
    flat.insert(flat.end(), {edge.output, edge.input, edge.matrix});
  return TermAttr::get(context, makeTable(context, {std::ssize(edges), 3}, flat), matrices,
                       slack == 0 ? FloatAttr() : Builder(context).getF64FloatAttr(slack));
}

TermAttr TermAttr::identity(MLIRContext *context, Shape shape) {
  std::vector<Edge> edges(shape.sites);
  for (int32_t site = 0; site < shape.sites; ++site)
    edges[site] = {site, site, 0};
  auto type = RankedTensorType::get({1, shape.channels}, Float32Type::get(context));
  return makeTerm(std::move(edges), DenseElementsAttr::get(type, 1.0F));
}

TermAttr sumOfAll(MLIRContext *context, Shape shape, double weight) {
  std::vector<Edge> edges(shape.sites);
  for (auto [site, edge] : llvm::enumerate(edges))
    edge.input = static_cast<int32_t>(site);
  return makeTerm(std::move(edges), makeWeights(context, {1, shape.channels, 1},
                                                std::vector(shape.channels, weight)));
}

SmallVector<Value> weightsByTerm(ArrayAttr terms, ValueRange weights) {
  SmallVector<Value> dealt;
  size_t next = 0;
  for (const TermAttr term : terms.getAsRange<TermAttr>())
    dealt.push_back(term.isIndexed() && next < weights.size() ? weights[next++] : Value());
  return dealt;
}

std::vector<Edge> TermAttr::edgeList() const {
  const auto flat = Table(getEdges()).toVector<int32_t>();
  std::vector<Edge> edges(flat.size() / 3);
  for (auto [index, edge] : llvm::enumerate(edges))
    edge = {flat[3 * index], flat[3 * index + 1], flat[3 * index + 2]};
  return edges;
}

TermAttr TermAttr::negated() const {
  auto weights = Table(getMatrices()).toVector<double>();
  for (double &weight : weights)
    weight = 0 - weight;
  return get(getContext(), getEdges(),
             makeWeights(getContext(), getMatrices().getShapedType().getShape(), weights),
             getSlack());
}

LogicalResult TermAttr::verify(function_ref<InFlightDiagnostic()> error, ElementsAttr edges,
                               ElementsAttr matrices, FloatAttr slack) {
  // A resource's data comes at the end of a file, so the op checks that it is there.
  const ShapedType edgeType = edges.getShapedType();
  if (!edgeType.getElementType().isInteger(32) || edgeType.getRank() != 2 ||
      edgeType.getDimSize(1) != 3)
    return error() << "edges must be a table of three i32 columns";
  const int64_t rank = matrices.getShapedType().getRank();
  const Type element = matrices.getElementType();
  if ((!isa<FloatType>(element) && !element.isInteger(32)) || (rank != 2 && rank != 3))
    return error()
           << "matrices must be a table of floats or i32 with rank 2 (diagonal) or 3 (dense)";
  if (slack && (slack.getValue().isNegative() || !slack.getValue().isFinite()))
    return error() << "slack must be finite and not negative";
  return success();
}

ActivationAttr ActivationAttr::get(MLIRContext *context, StringRef function,
                                   ArrayRef<double> parameters) {
  Builder builder(context);
  return get(context, builder.getStringAttr(function),
             parameters.empty() ? ArrayAttr() : builder.getF64ArrayAttr(parameters));
}

std::vector<double> ActivationAttr::parameters() const {
  std::vector<double> values;
  if (getArguments())
    for (FloatAttr argument : getArguments().getAsRange<FloatAttr>())
      values.push_back(argument.getValueAsDouble());
  return values;
}

LogicalResult ActivationAttr::verify(function_ref<InFlightDiagnostic()> error, StringAttr,
                                     ArrayAttr arguments) {
  if (arguments && !llvm::all_of(arguments, llvm::IsaPred<FloatAttr>))
    return error() << "an activation's parameters must be floats";
  return success();
}

LogicalResult verifyTerms(Operation *op, ArrayAttr terms, ArrayRef<Shape> inputs, Shape result) {
  if (inputs.empty() || terms.size() != inputs.size())
    return op->emitOpError("needs at least one input, and one term for each");
  for (auto [term, input] : llvm::zip(terms.getAsRange<TermAttr>(), inputs)) {
    if (!hasData(term.getMatrices()))
      return op->emitOpError("has matrices without f32 or f64 data");
    if (!hasData(term.getEdges()))
      return op->emitOpError("has edges without data");
    if (term.inputChannels() != input.channels || term.outputChannels() != result.channels)
      return op->emitOpError() << "has matrices from " << term.inputChannels() << " to "
                               << term.outputChannels() << " channels, but maps " << input.channels
                               << " to " << result.channels;
    const int64_t matrices = term.getMatrices().getShapedType().getDimSize(0);
    int32_t previous = 0;
    for (const Edge &edge : term.edgeList()) {
      if (edge.output < previous || edge.output >= result.sites || edge.input < 0 ||
          edge.input >= input.sites || edge.matrix < 0 || edge.matrix >= matrices)
        return op->emitOpError("has an edge that is out of range or not sorted by output site");
      previous = edge.output;
    }
  }
  return success();
}

LogicalResult verifyNeuronTable(Operation *op, StringRef name, ElementsAttr table, Shape shape) {
  if (!table)
    return success();
  const ArrayRef<int64_t> sizes = table.getShapedType().getShape();
  if (!hasData(table) || !table.getElementType().isF64() || sizes.size() != 2 ||
      (sizes[0] != 1 && sizes[0] != shape.sites) || sizes[1] != shape.channels)
    return op->emitOpError() << name << " must be f64, with " << shape.channels
                             << " channels for one site or for each";
  return success();
}

LogicalResult verifyOrder(Operation *op, ElementsAttr order, int64_t neurons) {
  if (!hasData(order) || !order.getElementType().isInteger(32) || order.getNumElements() != neurons)
    return op->emitOpError() << "order must hold " << neurons << " i32 indices";
  llvm::BitVector seen(neurons);
  for (const int32_t index : Table(order).toVector<int32_t>()) {
    if (index < 0 || index >= neurons || seen[index])
      return op->emitOpError("order is not a permutation");
    seen.set(index);
  }
  return success();
}

LogicalResult verifyIndices(Operation *op, ElementsAttr table, int64_t neurons) {
  const auto isInRange = [&](int32_t index) { return index >= -1 && index < neurons; };
  if (!hasData(table) || !table.getElementType().isInteger(32) ||
      !llvm::all_of(Table(table).toVector<int32_t>(), isInRange))
    return op->emitOpError() << "needs a table of i32 indices from -1 to " << neurons - 1;
  return success();
}

LogicalResult verifyWeights(Operation *op, ArrayAttr terms, ArrayRef<Shape> weights) {
  const auto indexed =
      llvm::filter_to_vector(terms.getAsRange<TermAttr>(), std::mem_fn(&TermAttr::isIndexed));
  if (indexed.size() != weights.size())
    return op->emitOpError("needs weights for each indexed term, and no others");
  for (auto [term, shape] : llvm::zip(indexed, weights))
    if (failed(verifyIndices(op, term.getMatrices(), shape.neurons())))
      return failure();
  return success();
}

static LogicalResult verifyLists(Operation *op, ElementsAttr table, int64_t count, Shape source) {
  const ArrayRef<int64_t> sizes = table.getShapedType().getShape();
  if (sizes.size() != 2 || sizes[0] != count || sizes[1] == 0)
    return op->emitOpError() << "needs a table with " << count << " rows that are not empty";
  return verifyIndices(op, table, source.neurons());
}

LogicalResult verifyPairs(Operation *op, ElementsAttr left, Shape a, ElementsAttr right, Shape b,
                          Shape result) {
  if (failed(verifyLists(op, left, result.neurons(), a)) ||
      failed(verifyLists(op, right, result.neurons(), b)))
    return failure();
  if (left.getType() != right.getType())
    return op->emitOpError("needs two tables of one shape");
  const int64_t run = left.getShapedType().getDimSize(1);
  const Table lefts(left);
  const Table rights(right);
  std::vector<int64_t> readerOfA(a.neurons(), -1);
  std::vector<int64_t> readerOfB(b.neurons(), -1);
  std::vector<int64_t> pairs;
  for (int64_t at = 0; at < lefts.size(); ++at) {
    const auto i = static_cast<int64_t>(lefts[at]);
    const auto j = static_cast<int64_t>(rights[at]);
    if (i < 0 && j < 0)
      continue;
    if (i < 0 || j < 0 || std::exchange(readerOfA[i], at / run) == at / run ||
        std::exchange(readerOfB[j], at / run) == at / run)
      return op->emitOpError("has half a pair, or names a neuron twice in one row");
    pairs.push_back(i * b.neurons() + j);
  }
  // The derivative in one factor would name the other twice in a row.
  llvm::sort(pairs);
  if (std::ranges::adjacent_find(pairs) != pairs.end())
    return op->emitOpError("has the same pair in two rows");
  return success();
}

LogicalResult verifyGroups(Operation *op, ElementsAttr groups, Shape scores, int64_t count) {
  if (failed(verifyLists(op, groups, count, scores)))
    return failure();
  auto members = Table(groups).toVector<int32_t>();
  bool hasEmpty = false;
  for (size_t first = 0; first < members.size(); first += members.size() / count)
    hasEmpty |= members[first] < 0;
  std::erase(members, -1);
  llvm::sort(members);
  if (hasEmpty || !llvm::equal(members, llvm::seq(scores.neurons())))
    return op->emitOpError("needs each score in one group, and no group that begins with -1");
  return success();
}

LogicalResult ProductOp::verify() {
  if (getSlack() && getLeft().getNumElements() == shapeOf(getResult()).neurons())
    return emitOpError("has one pair for each neuron, so its slack belongs in a linear op");
  return verifyPairs(*this, getLeft(), shapeOf(getA()), getRight(), shapeOf(getB()),
                     shapeOf(getResult()));
}

LogicalResult LogSumExpOp::verify() {
  return verifyGroups(*this, getGroups(), shapeOf(getScores()), shapeOf(getResult()).neurons());
}

ElementsAttr LogSoftmaxOp::getGroups() {
  return getTotals().getDefiningOp<LogSumExpOp>().getGroups();
}

LogicalResult LogSoftmaxOp::verify() {
  auto totals = getTotals().getDefiningOp<LogSumExpOp>();
  if (!totals || totals.getScores() != getScores())
    return emitOpError("must subtract the net.log_sum_exp of its own scores");
  return success();
}

ActivationAttr DifferenceOp::getFunction() {
  return getFirst().getDefiningOp<ActivationOp>().getFunction();
}

LogicalResult DifferenceOp::verify() {
  auto first = getFirst().getDefiningOp<ActivationOp>();
  auto second = getSecond().getDefiningOp<ActivationOp>();
  if (!first || !second || first.getFunction() != second.getFunction() ||
      first.getInput() != getA() || second.getInput() != getB())
    return emitOpError("must subtract one activation of its own two arguments");
  return success();
}

LogicalResult LinearOp::verify() {
  const Shape result = shapeOf(getResult());
  return success(succeeded(verifyTerms(*this, getTerms(), llvm::map_to_vector(getInputs(), shapeOf),
                                       result)) &&
                 succeeded(verifyWeights(*this, getTerms(), {})) &&
                 succeeded(verifyNeuronTable(*this, "bias", getBiasAttr(), result)) &&
                 succeeded(verifyNeuronTable(*this, "bias_radius", getBiasRadiusAttr(), result)));
}

LogicalResult ReorderOp::verify() {
  const int64_t neurons = shapeOf(getResult()).neurons();
  if (shapeOf(getInput()).neurons() != neurons)
    return emitOpError("changes the number of neurons");
  return verifyOrder(*this, getOrder(), neurons);
}

} // namespace approx::net
