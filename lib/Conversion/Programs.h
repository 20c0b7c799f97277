// The programs of each analysis, as docs/programs.md describes them.
#pragma once

#include "Network.h"

#include <mlir/IR/IRMapping.h>

namespace approx {

/// Declares a program's arguments, or its results. Each method adds to them.
class Fields {
public:
  explicit Fields(const Network &network) : builder(network.function->getContext()) {}

  /// A first size of `kRows` leaves the number of rows to the caller. No sizes give one number.
  static constexpr int64_t kRows = mlir::ShapedType::kDynamic;

  Fields &reals(llvm::ArrayRef<llvm::StringRef> names, llvm::ArrayRef<int64_t> shape = {});
  Fields &integers(llvm::ArrayRef<llvm::StringRef> names, llvm::ArrayRef<int64_t> shape = {});
  Fields &box(llvm::StringRef name, llvm::ArrayRef<int64_t> shape = {});

  mlir::DictionaryAttr attribute() const { return fields.getDictionary(builder.getContext()); }

private:
  Fields &add(llvm::ArrayRef<llvm::StringRef> names, llvm::ArrayRef<int64_t> shape,
              mlir::Type element);

  mlir::Builder builder;
  mlir::NamedAttrList fields;
};

/// Adds an empty program before the network, and returns a builder inside it.
mlir::ImplicitLocOpBuilder addProgram(const Network &network, const llvm::Twine &name,
                                      const Fields &arguments, const Fields &results);

/// The box on `grid` that is part of an argument, in row-major order from `offset` on.
mlir::Value readBox(mlir::ImplicitLocOpBuilder &builder, llvm::StringRef field, Grid grid,
                    int64_t offset, mlir::Value within = {}, bool isSparse = false);
void writeBox(mlir::ImplicitLocOpBuilder &builder, mlir::Value box, llvm::StringRef field,
              int64_t offset = 0);

/// The type that stands for a network's `value` in a domain.
template <typename Domain>
Domain abstractType(mlir::Value value, mlir::Type element = {}) {
  mlir::MLIRContext *context = value.getContext();
  return Domain::get(
      context, Grid{net::shapeOf(value), element ? element : mlir::Float64Type::get(context)});
}

/// A layer that `net::hasTerms`, as the linear one that stands for it over some boxes.
struct Linearised {
  /// `boxes` holds the layer's operands. They are read only if it `net::isLinearised`. A difference
  /// needs its `chords` too.
  static Linearised of(mlir::OpBuilder &builder, mlir::Operation *layer, mlir::ValueRange boxes,
                       mlir::Value chords = {});

  mlir::Value apply(mlir::OpBuilder &builder, mlir::Type result, mlir::ValueRange inputs) const;

  mlir::Operation *layer = nullptr;
  mlir::ArrayAttr terms{};
  mlir::ElementsAttr bias{}, biasRadius{};
  llvm::SmallVector<mlir::Value> weights{};
  mlir::Value remainder{};
};

/// The abstract twin of a network's layer.
mlir::Value applyLayer(mlir::OpBuilder &builder, mlir::Operation *layer, mlir::Type result,
                       mlir::ValueRange inputs);

/// The point or the box that the indexed term of this use names, given what stands for each value.
mlir::Value partialsOf(mlir::ImplicitLocOpBuilder &builder, mlir::OpOperand *use,
                       llvm::function_ref<mlir::Value(mlir::Value)> standIn);

/// Sends `input` through the layers, and returns what stands for each of the network's values.
mlir::IRMapping
runForward(const Network &network, mlir::Value input,
           llvm::function_ref<mlir::Value(mlir::Operation *layer, mlir::ValueRange)> apply);

void addEvaluation(const Network &network, const llvm::Twine &name);
void addEval(const Network &network);
void addGradient(const Network &network);
void addSegment(const Network &network);
/// Only for a network with deep layers.
void addEnclosure(const Network &network);
void addBounds(const Network &network);
void addDirections(const Network &network);
void addSubproblems(const Network &network);
/// Needs `--net-differentiate` to have run.
void addJacobian(const Network &network);

} // namespace approx
