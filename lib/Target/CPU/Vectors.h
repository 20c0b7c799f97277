// Operations on whole vectors and on masks of their lanes.
#pragma once

#include "approx/Support/DoubleWord.h"
#include "approx/Target/Common/Emitter.h"

#include <mlir/Dialect/Vector/IR/VectorOps.h>

namespace approx::cpu {

inline Expr broadcast(Expr number, int64_t lanes) {
  return {number.builder(),
          mlir::vector::BroadcastOp::create(
              number.builder(), mlir::VectorType::get({lanes}, number.type()), number.value())};
}

inline Expr zeros(Emitter &emitter, mlir::Type element, int64_t lanes) {
  return Expr::constant(emitter.builder, mlir::VectorType::get({lanes}, element), 0);
}

/// `a * b + sum`, fused where the processor can.
inline Expr multiplyAdd(Expr a, Expr b, Expr sum) {
  return {a.builder(),
          mlir::LLVM::FMulAddOp::create(a.builder(), a.value(), b.value(), sum.value())};
}

/// As `twoProduct`, for a processor that fuses.
inline DoubleWord fusedTwoProduct(Expr a, Expr b) {
  const Expr product = a * b;
  return {product,
          {a.builder(),
           mlir::LLVM::FMAOp::create(a.builder(), a.value(), b.value(), (-product).value())}};
}

/// An i64 with bit i set where lane i of `mask` is true.
inline Expr bitsOf(Expr mask) {
  mlir::ImplicitLocOpBuilder &builder = mask.builder();
  const int64_t lanes = llvm::cast<mlir::VectorType>(mask.type()).getNumElements();
  const mlir::Value bits =
      mlir::LLVM::BitcastOp::create(builder, builder.getIntegerType(lanes), mask.value());
  if (lanes == 64)
    return {builder, bits};
  return {builder, mlir::LLVM::ZExtOp::create(builder, builder.getI64Type(), bits)};
}

inline Expr unalignedWord(Pointer bytes) {
  mlir::ImplicitLocOpBuilder &builder = bytes.address().builder();
  return {builder,
          mlir::LLVM::LoadOp::create(builder, builder.getI64Type(), bytes.address().value(), 1)};
}

/// Asks for a line to be brought to the second-level cache. Any address will do.
inline void prefetch(Pointer line) {
  mlir::LLVM::Prefetch::create(line.address().builder(), line.address().value(), /*rw=*/0,
                               /*hint=*/2, /*cache=*/1);
}

/// The bits of the channels that exist, in part `part` of a site cut into parts of `width`.
inline Expr realChannels(int64_t channels, int64_t width, Expr part) {
  const int64_t last = (channels - 1) / width;
  const Expr inLast = part.like(llvm::maskTrailingOnes<uint64_t>(channels - last * width));
  return last == 0 ? inLast : select(equals(part, last), inLast, -1);
}

/// `count` lanes of `vector`, from lane `first` on.
inline Expr slice(Expr vector, int64_t first, int64_t count) {
  const auto lanes = llvm::to_vector(llvm::seq(first, first + count));
  return {vector.builder(),
          mlir::vector::ShuffleOp::create(vector.builder(), vector.value(), vector.value(), lanes)};
}

inline int64_t lanesOf(Expr vector) {
  return llvm::cast<mlir::VectorType>(vector.type()).getNumElements();
}

inline Expr fromLanes(llvm::ArrayRef<Expr> lanes) {
  mlir::ImplicitLocOpBuilder &builder = lanes[0].builder();
  return {builder, mlir::vector::FromElementsOp::create(
                       builder, mlir::VectorType::get({std::ssize(lanes)}, lanes[0].type()),
                       toValues(lanes))};
}

/// Tells the code generator that `condition` seldom holds.
inline Expr seldom(Expr condition) {
  return {condition.builder(), mlir::LLVM::ExpectOp::create(condition.builder(), condition.value(),
                                                            condition.like(0).value())};
}

/// Calls `body` with the index of each set bit, lowest first.
inline void forEachBit(Emitter &emitter, Expr bits, llvm::function_ref<void(Expr)> body) {
  const Variable left = emitter.variable(bits);
  emitter.whileLoop([&] { return differs(*left, 0); },
                    [&] {
                      const Expr now = *left;
                      left.set(now & (now - 1));
                      body({emitter.builder, mlir::LLVM::CountTrailingZerosOp::create(
                                                 emitter.builder, emitter.i64, now.value(), true)});
                    });
}

} // namespace approx::cpu
