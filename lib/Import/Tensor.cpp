#include "Tensor.h"

#include "Refusal.h"

#include <cmath>
#include <map>

using llvm::APFloat;
using llvm::ArrayRef;

namespace approx::importer {
namespace {

bool holds(ElementType type, Whole integer) {
  const auto [least, most] = type.range();
  return integer >= least && integer <= most;
}

bool holds(ElementType type, const Reals &elements) {
  if (type.isFloat())
    return elements.isFinite();
  return elements.isExact() && llvm::all_of(elements.values(), [&](double x) {
           return std::abs(x) < 0x1p64 && x == std::floor(x) && holds(type, wholeOf({x}));
         });
}

[[noreturn]] void refuseOverflow() {
  refuse("A constant that it computes overflows, or is a fraction of an integer type.\n"
         "Check the model's constants.");
}

/// The shape of two constants broadcast together, and `function` of each pair of their elements.
std::pair<Dims, Reals> combined(const Tensor &a, const Tensor &b,
                                llvm::function_ref<Real(Real, Real)> function) {
  const Dims dims = broadcastDims(a.dims(), b.dims());
  const Indices fromA = broadcastIndices(a.dims(), dims);
  const Indices fromB = broadcastIndices(b.dims(), dims);
  Reals results;
  results.reserve(countOf(dims));
  for (const auto [i, j] : llvm::zip(fromA, fromB))
    results.append(function(a.elements()[i], b.elements()[j]));
  return {dims, std::move(results)};
}

} // namespace

ElementType ElementType::fromCode(int64_t code) {
  static const std::map<int64_t, ElementType> types = {{1, kFloat32},
                                                       {2, {Unsigned, 8}},
                                                       {3, {Signed, 8}},
                                                       {4, {Unsigned, 16}},
                                                       {5, {Signed, 16}},
                                                       {6, {Signed, 32}},
                                                       {7, kInt64},
                                                       {9, kBool},
                                                       {10, {Float, 16, APFloat::S_IEEEhalf}},
                                                       {11, kFloat64},
                                                       {12, {Unsigned, 32}},
                                                       {13, {Unsigned, 64}},
                                                       {16, {Float, 16, APFloat::S_BFloat}},
                                                       {17, {Float, 8, APFloat::S_Float8E4M3FN}},
                                                       {18, {Float, 8, APFloat::S_Float8E4M3FNUZ}},
                                                       {19, {Float, 8, APFloat::S_Float8E5M2}},
                                                       {20, {Float, 8, APFloat::S_Float8E5M2FNUZ}},
                                                       {21, {Unsigned, 4}},
                                                       {22, {Signed, 4}},
                                                       {23, {Float, 4, APFloat::S_Float4E2M1FN}},
                                                       {25, {Unsigned, 2}},
                                                       {26, {Signed, 2}}};
  const auto found = types.find(code);
  if (found == types.end())
    refuse("ONNX's data type {0} is not supported: a tensor must hold real numbers.", code);
  return found->second;
}

std::string ElementType::name() const {
  return (format == APFloat::S_BFloat ? "bfloat" : "float") + std::to_string(bits);
}

std::pair<Whole, Whole> ElementType::range() const {
  if (kind == Boolean)
    return {0, 1};
  const Whole end = Whole{1} << (kind == Signed ? bits - 1 : bits);
  return {kind == Signed ? -end : 0, end - 1};
}

bool ElementType::holdsAllOf(ElementType other) const {
  return other.isFloat() && APFloat::isRepresentableBy(APFloat::EnumToSemantics(other.format),
                                                       APFloat::EnumToSemantics(format));
}

ElementType ElementType::ofFormat(llvm::APFloat::Semantics format) {
  const unsigned bits = llvm::APFloat::getSizeInBits(llvm::APFloat::EnumToSemantics(format));
  return {Float, static_cast<int>(bits), format};
}

double ElementType::unit() const {
  const unsigned digits = llvm::APFloat::semanticsPrecision(llvm::APFloat::EnumToSemantics(format));
  return std::ldexp(1, -static_cast<int>(digits));
}

double ElementType::leastNormal() const {
  return std::ldexp(1, llvm::APFloat::semanticsMinExponent(llvm::APFloat::EnumToSemantics(format)));
}

double ElementType::largest() const {
  return llvm::APFloat::getLargest(llvm::APFloat::EnumToSemantics(format)).convertToDouble();
}

double ElementType::nearest(double number) const {
  if (*this == kFloat32)
    return static_cast<float>(number);
  APFloat rounded(number);
  bool lost = false;
  rounded.convert(APFloat::EnumToSemantics(format), APFloat::rmNearestTiesToEven, &lost);
  return rounded.convertToDouble();
}

Tensor Tensor::constant(ElementType type, Dims dims, Reals elements) {
  if (countOf(dims) != elements.size())
    refuse("A tensor of shape {0} holds {1} numbers.", describe(dims), elements.size());
  Tensor tensor(type, std::move(dims));
  tensor.numbers = std::make_shared<const Reals>(std::move(elements));
  return tensor;
}

Tensor Tensor::computed(ElementType type, Dims dims, Reals elements) {
  if (!holds(type, elements))
    refuseOverflow();
  return constant(type, std::move(dims), std::move(elements));
}

Tensor Tensor::scalar(Real element, ElementType type) {
  return constant(type, {}, Reals(std::vector{element}));
}

Tensor Tensor::integers(ArrayRef<int64_t> elements) {
  Reals reals;
  for (const int64_t element : elements)
    reals.append(exactly(element));
  return constant(kInt64, {std::ssize(elements)}, std::move(reals));
}

Tensor Tensor::variable(mlir::Value value, Dims dims, Indices positions) {
  Tensor tensor(kFloat64, std::move(dims));
  tensor.neurons = value;
  tensor.order = std::make_shared<const Indices>(std::move(positions));
  return tensor;
}

Tensor Tensor::variable(mlir::Value value, const Dims &dims) {
  return variable(value, dims, countingUp(countOf(dims)));
}

Tensor Tensor::withType(ElementType type) const {
  Tensor tensor = *this;
  tensor.element = type;
  return tensor;
}

/// Few constants feed a choice, so their stored elements are computed only on demand.
struct Tensor::Recipe {
  std::function<Tensor()> compute;
  int64_t depth;
  std::shared_ptr<const Reals> result = nullptr;
};

Tensor Tensor::stored() const {
  Tensor tensor = *this;
  if (const std::shared_ptr<Recipe> known = std::exchange(tensor.recipe, nullptr)) {
    if (!known->result)
      known->result = known->compute().numbers;
    tensor.numbers = known->result;
  }
  return tensor;
}

double Tensor::stored(int64_t index) const {
  const Real x = stored().elements()[index];
  if (x.error != 0)
    refuseDisputedChoice();
  return x.value;
}

Tensor Tensor::storedWhereKnown() const {
  try {
    Tensor held = stored();
    if (held.elements().isExact())
      return held;
    Reals known;
    for (int64_t index = 0; index < count(); ++index)
      known.append((held.elements()[index].error == 0 ? held : *this).elements()[index]);
    return constant(element, sizes, std::move(known));
  } catch (const Refusal &) {
    return constant(element, sizes, elements());
  }
}

Tensor Tensor::withoutStored() const {
  Tensor tensor = *this;
  tensor.recipe.reset();
  return tensor;
}

Tensor Tensor::withStored(std::function<Tensor()> compute, ArrayRef<Tensor> operands) const {
  int64_t depth = 1;
  for (const Tensor &operand : operands)
    depth = std::max(depth, operand.recipe ? operand.recipe->depth + 1 : 1);
  // Recipes call each other, so a long chain of them would overflow the stack.
  if (depth > kLongestRecipe) {
    depth = 1;
    compute = []() -> Tensor {
      refuse("It rounds or compares a constant that takes over {0} steps to compute.\n"
             "Store that number in the model as a constant.",
             kLongestRecipe);
    };
  }
  Tensor tensor = *this;
  if (!recipe)
    tensor.recipe = std::make_shared<Recipe>(Recipe{std::move(compute), depth});
  return tensor;
}

void refuseDisputedChoice() {
  refuse("It rounds or compares a computed constant, and inference engines may differ on the "
         "result.\nStore that result in the model as a constant.");
}

Tensor Tensor::withBorder(Border border) const {
  Tensor tensor = *this;
  tensor.margins = std::move(border);
  return tensor;
}

Tensor Tensor::reshaped(Dims dims) const {
  if (countOf(dims) != count())
    refuse("It cannot give the shape {0} to a tensor of shape {1}.", describe(dims),
           describe(sizes));
  Tensor tensor = *this;
  tensor.sizes = std::move(dims);
  return tensor;
}

Tensor Tensor::transposed(ArrayRef<int64_t> permutation) const {
  if (std::ssize(permutation) != rank())
    refuse("{0} does not permute the axes of the shape {1}.", describe(permutation),
           describe(sizes));
  const Dims ownStrides = stridesOf(sizes);
  Dims dims;
  Dims strides;
  for (const int64_t axis : resolveAxes(permutation, rank())) {
    dims.push_back(sizes[axis]);
    strides.push_back(ownStrides[axis]);
  }
  if (dims == sizes && strides == ownStrides)
    return *this;
  if (!isConstant())
    return gathered(dims, stridedIndices(dims, strides));
  // An index for each weight would take as much memory as the weights do.
  Reals moved;
  moved.reserve(count());
  for (const int32_t first :
       stridedIndices(ArrayRef(dims).drop_back(), ArrayRef(strides).drop_back()))
    for (int64_t step = 0; step < dims.back(); ++step)
      moved.append(elements()[first + step * strides.back()]);
  return constant(element, std::move(dims), std::move(moved));
}

Tensor Tensor::withAxisMoved(int64_t from, int64_t to) const {
  Dims permutation = allAxes(rank());
  permutation.erase(permutation.begin() + resolveAxis(from, rank()));
  permutation.insert(permutation.begin() + resolveAxis(to, rank()), from);
  return transposed(permutation);
}

Tensor Tensor::gathered(Dims dims, const Indices &indices) const {
  if (!isConstant()) {
    Indices moved(indices.size());
    llvm::transform(indices, moved.begin(), [&](int32_t index) { return positions()[index]; });
    return variable(neurons, std::move(dims), std::move(moved)).withType(element);
  }
  Reals picked;
  picked.reserve(std::ssize(indices));
  for (const int32_t index : indices)
    picked.append(elements()[index]);
  return constant(element, std::move(dims), std::move(picked));
}

void requireNoBorder(const Tensor &x, llvm::StringRef name) {
  if (!x.border().empty())
    refuse("The value {0} is padded with minus infinity, which only MaxPool can read.\n"
           "Pad it with a finite number.",
           quote(name));
}

Tensor combineConstants(ElementType type, const Tensor &a, const Tensor &b,
                        llvm::function_ref<Real(Real, Real)> function) {
  auto [dims, results] = combined(a, b, function);
  return Tensor::computed(type, dims, std::move(results));
}

Tensor combineIntegers(ElementType type, const Tensor &a, const Tensor &b,
                       llvm::function_ref<Whole(Whole, Whole)> function) {
  if (a.type().isFloat() || b.type().isFloat())
    refuse("It mixes integers with floats. Export the model again.");
  auto [dims, results] = combined(a, b, [&](Real x, Real y) {
    const Whole result = function(wholeOf(x), wholeOf(y));
    if (!holds(type, result))
      refuseOverflow();
    return exactly(result);
  });
  return Tensor::constant(type, dims, std::move(results));
}

Tensor mapConstant(ElementType type, const Tensor &x, llvm::function_ref<Real(Real)> function) {
  return combineConstants(type, x, Tensor::scalar({}), [&](Real a, Real) { return function(a); });
}

} // namespace approx::importer
