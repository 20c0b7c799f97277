#include "Emitter.h"

#include "Elementary.h"
#include "Engine.h"
#include "Marks.h"
#include "Norms.h"
#include "Refusal.h"
#include "approx/Activations/Activation.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/StringMap.h>

using namespace mlir;

namespace approx::importer {
namespace {

/// What `Emitter::apply` gives for a constant. `offset` has the result's shape.
Tensor foldEdges(const Tensor &x, ArrayRef<net::Edge> edges, const Tensor &matrices,
                 const Tensor &offset) {
  const bool isDiagonal = matrices.rank() == 2;
  const int64_t inputs = x.dims().back();
  const int64_t outputs = matrices.dims().back();
  const int64_t depth = isDiagonal ? 1 : inputs;
  countOf({std::ssize(edges), depth, outputs}); // Limits the work.
  std::vector<Real> sums(offset.count());
  for (auto [index, sum] : llvm::enumerate(sums))
    sum = offset.elements()[index];
  for (const net::Edge &edge : edges)
    for (int64_t row = 0; row < depth; ++row)
      for (int64_t column = 0; column < outputs; ++column) {
        Real &sum = sums[edge.output * outputs + column];
        sum = sum + x.elements()[edge.input * inputs + (isDiagonal ? column : row)] *
                        matrices.elements()[(edge.matrix * depth + row) * outputs + column];
      }
  return Tensor::computed(x.type(), offset.dims(), Reals(sums));
}

bool isZero(double x) { return x == 0; }

/// Null if all are zero, and one row if all rows are equal.
ElementsAttr neuronTable(MLIRContext *context, ArrayRef<double> values, int64_t channels) {
  if (llvm::all_of(values, isZero))
    return {};
  if (values.drop_front(channels) == values.drop_back(channels))
    values = values.take_front(channels);
  return makeTable(context, {std::ssize(values) / channels, channels}, values);
}

bool isPermutation(const Indices &indices, int64_t count) {
  llvm::BitVector seen(count);
  for (const int32_t index : indices)
    seen.set(index);
  return std::ssize(indices) == count && seen.all();
}

Tensor withMinusInfinities(const Tensor &x, const Tensor &where) {
  Reals elements;
  for (int64_t at = 0; at < x.count(); ++at)
    elements.append(where.elements()[at].value == 0 ? x.elements()[at] : Real{-kInfinity});
  return Tensor::constant(x.type(), x.dims(), std::move(elements));
}

/// Whether a variable is arranged as pixels and channels, which a sum should keep.
bool isImage(const Tensor &x) {
  const Shape shape = net::shapeOf(x.value());
  return shape.sites > 1 && shape.channels > 1;
}

/// Or copies.
bool onlyNegates(ArrayRef<Scaled> parts) {
  const Reals &factors = parts.front().factor.elements();
  return parts.size() == 1 && factors.size() == 1 && std::abs(factors[0].value) == 1;
}

/// Whether a clip has just made it positive, and the function is defined for all such arguments.
bool isKeptInDomain(net::ActivationOp op) {
  auto clip = op.getInput().getDefiningOp<net::ActivationOp>();
  return clip && clip.getFunction().getFunction() == "clip" &&
         *llvm::min_element(clip.getFunction().parameters()) > 0 &&
         llvm::is_contained({"log", "pow", "reciprocal", "sqrt"},
                            op.getFunction().getFunction().getValue());
}

} // namespace

Emitter::Emitter(BlockArgument input)
    : input(input), builder(OpBuilder::atBlockEnd(input.getOwner())), location(input.getLoc()) {}

void Emitter::setLocation(StringRef name) {
  location = NameLoc::get(builder.getStringAttr(name));
  ++nodes;
}

Value Emitter::noted(Operation *op) {
  auto activation = dyn_cast<net::ActivationOp>(op);
  if ((activation && !isKeptInDomain(activation) &&
       hasPiece(activations().find(activation.getFunction())->pieces(), Bend::Undefined)) ||
      llvm::any_of(op->getOperands(), [&](Value x) { return mayBeUndefined.contains(x); }))
    mayBeUndefined.insert(op->getResult(0));
  if (llvm::any_of(op->getOperands(), [&](Value x) { return infinities.contains(x); }))
    passInfinitiesOn(op);
  if (rounding)
    markNode(op, nodes);
  return op->getResult(0);
}

Value Emitter::reorder(Value value, Shape shape, const Indices &order) {
  if (net::shapeOf(value) == shape && llvm::is_sorted(order))
    return value;
  MLIRContext *context = builder.getContext();
  return noted(net::ReorderOp::create(builder, location, net::valueType(context, shape), value,
                                      makeTable(context, {shape.neurons()}, order)));
}

Value Emitter::asScalars(Value value) {
  const int64_t neurons = net::shapeOf(value).neurons();
  return reorder(value, {neurons, 1}, countingUp(neurons));
}

Tensor Emitter::asVariable(const Tensor &x) {
  if (!x.isConstant())
    return x;
  const Term nothing{asScalars(input), {}, Tensor::scalar({}).reshaped({1, 1})};
  return Tensor::variable(linear({nothing}, {x.count(), 1}, x.elements()), x.dims());
}

Value Emitter::arrange(const Tensor &x, int64_t channels) {
  const Tensor variable = asVariable(x);
  return reorder(variable.value(), {x.count() / channels, channels}, variable.positions());
}

net::TermAttr Emitter::toAttribute(Term term) {
  if (term.edges.empty()) {
    // One edge of weight zero spares every later pass the case of a term without edges.
    Dims dims = term.matrices.dims();
    dims[0] = 1;
    term.matrices = Tensor::constant(kFloat64, dims, Reals(std::vector<double>(countOf(dims))));
    term.edges = {{0, 0, 0}};
  }
  const Reals &weights = term.matrices.elements();
  const double slack = weights.relativeError();
  if (!weights.isFinite() || !(slack < 1))
    refuse("A weight that it computes overflows, or is lost in rounding.\n"
           "Store that weight in the model as a constant.");
  MLIRContext *context = builder.getContext();
  const Dims &dims = term.matrices.dims();
  // A few roundings count as four, so that other weights give the same slack, and the same code.
  return net::makeTerm(std::move(term.edges),
                       weights.floats().empty()
                           ? makeWeights(context, dims, weights.values())
                           : makeWeights(context, dims, weights.floats(), term.matrices.owner()),
                       slack == 0 ? term.slack : std::max(slack, 4 * kUnitRoundoff));
}

// Layout and folding drop a weight of zero. No pass drops an activation that is always zero.
std::optional<Emitter::Term> Emitter::guardOf(const Term &term, Shape shape) {
  if (!mayBeUndefined.contains(term.input) || term.edges.empty())
    return std::nullopt;
  const std::vector<double> weights = term.matrices.elements().values();
  if (!llvm::is_contained(weights, 0))
    return std::nullopt;
  Dims dims = term.matrices.dims();
  const int64_t rows = dims.size() == 2 ? 1 : std::exchange(dims[1], 1);
  std::vector<double> hasZero(countOf(dims));
  for (int64_t at = 0; at < std::ssize(weights); ++at)
    if (weights[at] == 0)
      hasZero[at / shape.channels / rows * shape.channels + at % shape.channels] = 1;

  Tensor x = Tensor::variable(term.input, {net::shapeOf(term.input).neurons()});
  // A dense matrix reads all channels of a site, so their sum can stand for them.
  if (const int64_t sites = net::shapeOf(term.input).sites; rows > 1) {
    std::vector<net::Edge> own(sites);
    for (int32_t site = 0; site < sites; ++site)
      own[site] = {site, site, 0};
    x = apply(Tensor::variable(term.input, {sites, rows}), std::move(own),
              broadcast(Tensor::scalar({1}), {1, rows, 1}), {sites});
  }
  // An infinity less itself is a NaN, as it is times zero.
  return Term{activate(sum({{x}, {x, Tensor::scalar({-1})}}), "clip", {0.0, 0.0}).value(),
              term.edges, Tensor::constant(kFloat64, dims, Reals(std::move(hasZero)))};
}

Value Emitter::linear(std::vector<Term> terms, Shape shape, const Reals &bias) {
  if (countOf({shape.sites, shape.channels}) == 0)
    refuse("It computes with a tensor whose shape has no elements.");
  if (const std::vector<double> values = bias.values(); llvm::is_contained(values, -kInfinity)) {
    Reals finite;
    for (const auto [at, value] : llvm::enumerate(values))
      finite.append(value == -kInfinity ? Real{} : bias[static_cast<int64_t>(at)]);
    const Value result = linear(std::move(terms), shape, finite);
    std::vector<bool> &marks = infinities[result];
    marks.resize(shape.neurons());
    for (size_t neuron = 0; neuron < marks.size(); ++neuron)
      marks[neuron] = marks[neuron] || values[neuron % values.size()] == -kInfinity;
    return result;
  }
  if (!bias.isFinite())
    refuse("A bias is NaN or infinite. Check the model's constants, and export it again.");
  MLIRContext *context = builder.getContext();
  for (const size_t index : llvm::seq(terms.size()))
    if (std::optional<Term> guard = guardOf(terms[index], shape))
      terms.push_back(std::move(*guard));
  SmallVector<Value> inputs;
  SmallVector<Attribute> attributes;
  for (Term &term : terms) {
    inputs.push_back(term.input);
    attributes.push_back(toAttribute(std::move(term)));
  }
  return noted(net::LinearOp::create(builder, location, net::valueType(context, shape), inputs,
                                     builder.getArrayAttr(attributes),
                                     neuronTable(context, bias.values(), shape.channels),
                                     neuronTable(context, bias.errors(), shape.channels)));
}

Value Emitter::summed(Value value, int64_t constants, const Reals &sizes) {
  if (!rounding)
    return value;
  std::vector<double> finite = sizes.values();
  std::ranges::replace(finite, -kInfinity, 0);
  markRounded(value.getDefiningOp(), *rounding, constants,
              neuronTable(builder.getContext(), finite, net::shapeOf(value).channels));
  return value;
}

Tensor Emitter::apply(const Tensor &x, std::vector<net::Edge> edges, const Tensor &matrices,
                      const Dims &sites, const Tensor &bias) {
  const int64_t channels = matrices.dims().back();
  const Dims dims = joined(sites, {channels});
  if (x.isConstant() && (!rounding || llvm::all_of(x.elements().values(), isZero)))
    return foldEdges(x, edges, matrices, broadcast(bias, dims));
  std::vector<Term> terms;
  terms.push_back({arrange(x, x.dims().back()), std::move(edges), matrices});
  const Tensor offset = broadcast(bias, bias.rank() <= 1 ? Dims{channels} : dims);
  const Value result = linear(std::move(terms), {countOf(sites), channels}, offset.elements());
  return Tensor::variable(
      summed(result, llvm::all_of(bias.elements().values(), isZero) ? 0 : 1, offset.elements()),
      dims);
}

Tensor Emitter::activate(const Tensor &x, StringRef function, ArrayRef<double> parameters) {
  const bool folds = x.isConstant() && !rounding;
  if (const RealFunction fold = folds ? foldingOf(function) : nullptr)
    return mapConstant(x.type(), x, fold);
  if (folds && function == "pow")
    return combineConstants(x.type(), x, Tensor::scalar({parameters.front()}), raised);
  const Tensor variable = asVariable(x);
  Value result = variable.value();
  const auto apply = [&](StringRef name, ArrayRef<double> arguments) {
    result = noted(
        net::ActivationOp::create(builder, location, result.getType(), result,
                                  net::ActivationAttr::get(builder.getContext(), name, arguments)));
  };
  // Rounding takes a bound on a sum of squares below 0, where a root would have no bounds.
  if (function == "sqrt" || (function == "pow" && std::fmod(parameters[0], 1) != 0))
    if (const std::optional<double> least = floorOfSizes(result)) {
      if (*least > 0)
        apply("clip", {*least, kInfinity});
      else
        apply("relu", {});
    }
  apply(function, parameters);
  return perturbed(Tensor::variable(result, x.dims(), variable.positions()),
                   accuracyOf(function, parameters), &variable);
}

ElementsAttr Emitter::neuronsOf(const Tensor &x, const Indices &elements, int64_t rows) {
  Indices neurons = elements;
  for (int32_t &neuron : neurons)
    neuron = neuron < 0 ? neuron : x.positions()[neuron];
  return makeTable(builder.getContext(), {rows, std::ssize(neurons) / rows}, neurons);
}

Tensor Emitter::sumsOfProducts(const Tensor &a, const Indices &left, const Tensor &b,
                               const Indices &right, const Dims &dims) {
  const int64_t count = countOf(dims);
  if (count == 0)
    refuse("It computes with a tensor whose shape has no elements.");
  const Value result = noted(net::ProductOp::create(
      builder, location, net::valueType(builder.getContext(), {count, 1}), a.value(), b.value(),
      neuronsOf(a, left, count), neuronsOf(b, right, count)));
  if (!rounding)
    return Tensor::variable(result, dims);
  // The rounding of a single product is that of its result.
  if (std::ssize(left) > count)
    markRounded(result.getDefiningOp(), *rounding);
  return sum({{Tensor::variable(result, dims)}});
}

Value Emitter::totalsOf(const Tensor &x, const Indices &groups, int64_t count) {
  return noted(net::LogSumExpOp::create(builder, location,
                                        net::valueType(builder.getContext(), {count, 1}), x.value(),
                                        neuronsOf(x, groups, count)));
}

Tensor Emitter::logSumExp(const Tensor &x, const Indices &groups, int64_t count) {
  const Accuracy accuracy = accuracyOfSoftmax(std::ssize(groups) / count);
  return perturbed(Tensor::variable(totalsOf(x, groups, count), {count}),
                   {accuracy.relative, accuracy.absolute});
}

Tensor Emitter::logSoftmax(const Tensor &x, const Indices &groups, int64_t count) {
  const Value result = noted(net::LogSoftmaxOp::create(builder, location, x.value().getType(),
                                                       x.value(), totalsOf(x, groups, count)));
  return perturbed(Tensor::variable(result, x.dims(), x.positions()),
                   accuracyOfSoftmax(std::ssize(groups) / count), &x);
}

void Emitter::noteLogits(const Tensor &scores, const Tensor &logits) {
  if (scores.isConstant())
    return;
  // A loser's logarithm is at most the logits' sizes, plus the logarithm of the count.
  const Accuracy error = accuracyOfSoftmax(logits.count());
  const Tensor ranked =
      perturbed(logits, {2 * (error.relative + error.ofArgument), 2 * error.absolute});
  logitsByNeuron.insert(
      {scores.value(), ranked.gathered({ranked.count()}, inverse(scores.positions()))});
}

std::optional<Tensor> Emitter::logitsOf(const Tensor &scores) const {
  const auto found = logitsByNeuron.find(scores.value());
  if (found == logitsByNeuron.end())
    return std::nullopt;
  return found->second.gathered(scores.dims(), scores.positions());
}

Tensor Emitter::pick(ArrayRef<Tensor> sources, const Dims &dims, const Indices &indices) {
  const Tensor &first = sources.front();
  if (sources.size() == 1 && (first.isConstant() || isPermutation(indices, first.count())))
    return first.gathered(dims, indices);

  std::vector<int64_t> starts = {0};
  for (const Tensor &source : sources)
    starts.push_back(starts.back() + source.count());
  std::vector<std::vector<net::Edge>> edges(sources.size());
  Reals constants;
  for (const auto [output, index] : llvm::enumerate(indices)) {
    const int64_t which = llvm::upper_bound(starts, index) - starts.begin() - 1;
    const Tensor &source = sources[which];
    const int64_t element = index - starts[which];
    constants.append(source.isConstant() ? source.elements()[element] : Real{});
    if (!source.isConstant())
      edges[which].push_back({static_cast<int32_t>(output), source.positions()[element], 0});
  }

  std::vector<Term> terms;
  for (auto [source, list] : llvm::zip(sources, edges))
    if (!list.empty())
      terms.push_back(
          {asScalars(source.value()), std::move(list), Tensor::scalar({1}).reshaped({1, 1})});
  if (terms.empty())
    return Tensor::constant(first.type(), dims, std::move(constants));
  return Tensor::variable(linear(std::move(terms), {countOf(dims), 1}, constants), dims);
}

Tensor Emitter::broadcast(const Tensor &x, const Dims &dims) {
  return x.dims() == dims ? x : pick(x, dims, broadcastIndices(x.dims(), dims));
}

Emitter::Term Emitter::diagonalTerm(const Scaled &part, const Tensor &like,
                                    const Indices &elementAt) {
  const Shape shape = net::shapeOf(like.value());
  const Indices factorOf = broadcastIndices(part.factor.dims(), like.dims());
  std::vector<net::Edge> edges;
  Reals matrices;
  llvm::StringMap<int32_t> matrixWithBytes;
  std::vector<Real> row(shape.channels);
  for (int32_t site = 0; site < shape.sites; ++site) {
    for (auto [channel, weight] : llvm::enumerate(row))
      weight = part.factor.elements()[factorOf[elementAt[site * shape.channels + channel]]];
    const StringRef bytes(reinterpret_cast<const char *>(row.data()), row.size() * sizeof(Real));
    const auto [entry, isNew] = matrixWithBytes.try_emplace(bytes, matrixWithBytes.size());
    if (isNew)
      for (const Real weight : row)
        matrices.append(weight);
    edges.push_back({site, site, entry->second});
  }
  return {
      arrange(part.tensor.gathered(like.dims(), elementAt), shape.channels), std::move(edges),
      Tensor::constant(kFloat64, {matrixWithBytes.size(), shape.channels}, std::move(matrices))};
}

Tensor Emitter::sum(ArrayRef<Scaled> parts) {
  Dims dims;
  for (const Scaled &part : parts)
    dims = broadcastDims(dims, broadcastDims(part.tensor.dims(), part.factor.dims()));

  const ElementType type = parts.front().tensor.type();
  Tensor offset = Tensor::scalar({});
  Tensor sizes = offset;
  Tensor isInfinite = Tensor::scalar({});
  std::vector<Scaled> variables;
  for (const auto &[tensor, factor] : parts) {
    Tensor part = tensor.isConstant() && countOf(dims) > 0 ? tensor : broadcast(tensor, dims);
    if (!part.isConstant()) {
      variables.push_back({part, factor});
      continue;
    }
    if (!part.elements().isFinite() &&
        llvm::all_of(factor.elements().values(), [](double x) { return x > 0; })) {
      isInfinite = combineConstants(kFloat64, isInfinite, part, [](Real before, Real x) {
        return x.value == -kInfinity ? Real{1} : before;
      });
      part = mapConstant(kFloat64, part, [](Real x) { return x.value == -kInfinity ? Real{} : x; });
    }
    // An unsigned difference has a negative part, so only the whole sum must fit the type.
    const Tensor product = combineConstants(kFloat64, part, factor, std::multiplies());
    offset = combineConstants(kFloat64, offset, product, std::plus());
    if (rounding)
      sizes = combineConstants(kFloat64, sizes, product, [](Real before, Real x) {
        return Real{before.value + std::abs(x.value) + x.error};
      });
  }
  if (rounding && variables.empty() && !onlyNegates(parts))
    offset = combineConstants(kFloat64, offset, sizes, [&](Real x, Real size) {
      return x + Real{0, size.value * errorOf(static_cast<double>(2 * parts.size()))};
    });
  if (variables.empty())
    offset = Tensor::computed(type, dims, offset.elements());
  if (llvm::is_contained(isInfinite.elements().values(), 1))
    offset = withMinusInfinities(broadcast(offset, dims), broadcast(isInfinite, dims));
  if (variables.empty())
    return offset;

  const auto image = llvm::find_if(variables, [](const Scaled &x) { return isImage(x.tensor); });
  const Tensor &like = (image == variables.end() ? variables.front() : *image).tensor;
  const Indices elementAt = inverse(like.positions());
  std::vector<Term> terms;
  terms.reserve(variables.size());
  for (const Scaled &part : variables)
    terms.push_back(diagonalTerm(part, like, elementAt));
  const auto byNeuron = [&](const Tensor &x) {
    return broadcast(x, dims).gathered(dims, elementAt);
  };
  const Value result =
      linear(std::move(terms), net::shapeOf(like.value()), byNeuron(offset).elements());
  if (rounding)
    summed(result, std::ssize(parts) - std::ssize(variables), byNeuron(sizes).elements());
  return Tensor::variable(result, dims, like.positions());
}

} // namespace approx::importer
