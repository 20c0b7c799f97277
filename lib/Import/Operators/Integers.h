// Integers that depend on the model's input.
#pragma once

#include "Emitter.h"

namespace approx::importer {

/// A constant.
Tensor countingFrom(int64_t first, int64_t count, int64_t step = 1);

/// Zero where an integer is from `least` to `most`, and undefined elsewhere.
Tensor zeroWithin(Emitter &emit, const Tensor &x, Whole least, Whole most);

/// Zero where all elements of the variables are defined, as one number.
Tensor zeroWhereDefined(Emitter &emit, llvm::ArrayRef<Tensor> variables);

/// The real result of arithmetic as a type of integers. It is undefined where it would overflow.
Tensor asIntegers(Emitter &emit, const Tensor &x, ElementType type);

/// Indices along an axis of this size, counted from its start. One outside it is undefined.
Tensor positionsAlong(Emitter &emit, const Tensor &indices, int64_t size);

/// How far each integer is from `first`, `first + 1` and so on, along a new last axis.
Tensor distancesFrom(Emitter &emit, const Tensor &x, int64_t first, int64_t count);

/// Whether each of such distances is zero.
Tensor isZeroDistance(Emitter &emit, const Tensor &distances);

/// Whether each integer is 0, 1 and so on, along a new last axis.
inline Tensor oneHot(Emitter &emit, const Tensor &x, int64_t size) {
  return isZeroDistance(emit, distancesFrom(emit, x, 0, size));
}

struct Neuron {
  mlir::Value value;
  int32_t index = 0;

  bool operator==(const Neuron &) const = default;
};

/// Says that an integer is `sign * origin + offset` wherever it is defined. A constant has the sign
/// 0.
struct Shift {
  Neuron origin;
  int64_t sign;
  int64_t offset;
};

/// Follows one element back through copies, negations and added constants.
Shift shiftOf(const Tensor &x, int64_t element);

/// What `Range` gives for a start that varies. Refuses one whose length varies too.
Tensor shiftedRange(Emitter &emit, const Tensor &start, const Tensor &limit, const Tensor &step);

} // namespace approx::importer
