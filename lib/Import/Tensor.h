// What the importer knows about one ONNX value.
#pragma once

#include "Indices.h"
#include "Real.h"

#include <llvm/ADT/APFloat.h>
#include <mlir/IR/Value.h>

#include <functional>
#include <memory>

namespace approx::importer {

struct ElementType {
  enum Kind { Float, Signed, Unsigned, Boolean };
  Kind kind;
  int bits;
  llvm::APFloat::Semantics format = llvm::APFloat::S_IEEEdouble;

  /// By its number in ONNX's `TensorProto.DataType`. Refuses text and complex numbers.
  static ElementType fromCode(int64_t code);
  static ElementType ofFormat(llvm::APFloat::Semantics format);
  /// Of a float type, as NumPy has it.
  std::string name() const;
  /// The least and the greatest number of this type of integers.
  std::pair<Whole, Whole> range() const;
  bool isFloat() const { return kind == Float; }
  /// Whether each number of `other` is one of this float type.
  bool holdsAllOf(ElementType other) const;
  /// The nearest number of this float type, which may be infinite.
  double nearest(double number) const;
  /// One rounding to this float type is off by at most this share of a normal number.
  double unit() const;
  double leastNormal() const;
  double largest() const;
  bool operator==(const ElementType &) const = default;
};

constexpr ElementType kFloat32{ElementType::Float, 32, llvm::APFloat::S_IEEEsingle};
constexpr ElementType kFloat64{ElementType::Float, 64};
constexpr ElementType kInt64{ElementType::Signed, 64};
constexpr ElementType kBool{ElementType::Boolean, 8};

struct Margins {
  int64_t before = 0;
  int64_t after = 0;

  bool operator==(const Margins &) const = default;
};

/// For each axis, how many elements of minus infinity surround a tensor. A negative number crops.
using Border = std::vector<Margins>;

/// Either a constant, or a variable: a function of the network's input. A variable's elements are
/// the neurons of one `net` value in some order, so reshaping or transposing it emits nothing.
/// Copies share their data.
class Tensor {
public:
  static Tensor constant(ElementType type, Dims dims, Reals elements);
  /// As `constant`, for a result of arithmetic. Refuses one that overflowed its type.
  static Tensor computed(ElementType type, Dims dims, Reals elements);
  static Tensor scalar(Real element, ElementType type = kFloat64);
  static Tensor integers(llvm::ArrayRef<int64_t> elements);
  /// Element `i` is neuron `positions[i]` of `value`, counted in row-major order.
  static Tensor variable(mlir::Value value, Dims dims, Indices positions);
  /// Element `i` is neuron `i`.
  static Tensor variable(mlir::Value value, const Dims &dims);

  const Dims &dims() const { return sizes; }
  int64_t rank() const { return std::ssize(sizes); }
  int64_t count() const { return countOf(sizes); }
  /// As the model declares it. Arithmetic on floats is real arithmetic, whatever their type.
  ElementType type() const { return element; }
  Tensor withType(ElementType type) const;
  bool isConstant() const { return numbers != nullptr; }

  // Constants only.
  const Reals &elements() const { return *numbers; }
  /// Keeps them alive.
  std::shared_ptr<const void> owner() const { return numbers; }
  /// The elements as an inference engine holds them, having computed each node in its declared
  /// type. An element's error covers where engines differ. Every discrete choice follows from
  /// these: in float32, 13 / 11 * 11 is below 13. See Stored.h.
  Tensor stored() const;
  /// One of those. Refuses one on which engines differ.
  double stored(int64_t index) const;
  /// Those on which all engines agree, and in place of the others the real elements.
  Tensor storedWhereKnown() const;
  /// Notes how to compute those, unless that is known. `operands` are what `compute` reads.
  Tensor withStored(std::function<Tensor()> compute, llvm::ArrayRef<Tensor> operands = {}) const;
  Tensor withoutStored() const;

  // Variables only.
  mlir::Value value() const { return neurons; }
  const Indices &positions() const { return *order; }

  /// No neuron can be infinite, so `Pad` only notes such a border, for `MaxPool` to skip. It is no
  /// part of `dims`, and everything else refuses a tensor that has one.
  Tensor withBorder(Border border) const;
  const Border &border() const { return margins; }

  Tensor reshaped(Dims dims) const;
  Tensor transposed(llvm::ArrayRef<int64_t> permutation) const;
  Tensor withAxisMoved(int64_t from, int64_t to) const;
  /// Element `i` is this tensor's element `indices[i]`. A variable needs a permutation.
  Tensor gathered(Dims dims, const Indices &indices) const;

private:
  Tensor(ElementType type, Dims dims) : sizes(std::move(dims)), element(type) {}

  struct Recipe;

  Dims sizes;
  ElementType element;
  Border margins;
  std::shared_ptr<const Reals> numbers;
  std::shared_ptr<Recipe> recipe; ///< Null if the stored elements are the real ones.
  mlir::Value neurons;
  std::shared_ptr<const Indices> order;
};

/// `name` is what the model calls the tensor.
void requireNoBorder(const Tensor &x, llvm::StringRef name);

/// Applies `function` to each pair of elements of two constants, broadcast together.
Tensor combineConstants(ElementType type, const Tensor &a, const Tensor &b,
                        llvm::function_ref<Real(Real, Real)> function);
Tensor mapConstant(ElementType type, const Tensor &x, llvm::function_ref<Real(Real)> function);
/// The same for integers of any size. Refuses a result that its type cannot hold.
Tensor combineIntegers(ElementType type, const Tensor &a, const Tensor &b,
                       llvm::function_ref<Whole(Whole, Whole)> function);

[[noreturn]] void refuseDisputedChoice();

} // namespace approx::importer
