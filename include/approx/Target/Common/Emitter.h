// Loops, branches and memory for the targets, which write skeletons as C++ that builds IR.
#pragma once

#include "approx/Support/Expr.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

namespace approx {

/// An address, and the type of what is there. Indices count such elements.
class Pointer {
public:
  Pointer() = default;
  Pointer(Expr address, mlir::Type element) : base(address), element(element) {}

  explicit operator bool() const { return static_cast<bool>(element); }
  Expr address() const { return base; }
  mlir::Type elementType() const { return element; }
  Pointer as(mlir::Type other) const { return {base, other}; }

  Pointer operator+(Expr index) const;
  Pointer operator+(int64_t index) const;

  /// Loads one element. An i32 is widened to i64, like every index.
  Expr operator*() const;
  Expr operator[](auto index) const { return *(*this + index); }
  Expr load(int64_t lanes) const;
  /// Stores a number or a vector, converted to the element type.
  void store(Expr value) const;

private:
  Expr base;
  mlir::Type element;
};

/// A local variable.
class Variable {
public:
  explicit Variable(Pointer slot) : slot(slot) {}
  Expr operator*() const;
  void set(Expr value) const;

private:
  Pointer slot;
};

/// Builds the body of one function.
class Emitter {
public:
  /// Appends a function that takes nothing and returns nothing to `module`.
  Emitter(mlir::ModuleOp module, mlir::Location location, llvm::StringRef name);
  Emitter(const Emitter &) = delete;
  Emitter &operator=(const Emitter &) = delete;

  Expr addParameter(mlir::Type type);
  mlir::LLVM::LLVMFuncOp function() const { return target; }

  Expr index(int64_t number) { return Expr::integer(builder, i64, number); }
  Variable variable(Expr initial);
  /// Uninitialised memory on the stack.
  Pointer local(mlir::Type element, int64_t count);

  void loop(Expr begin, Expr end, int64_t step, llvm::function_ref<void(Expr)> body);
  void loop(Expr end, llvm::function_ref<void(Expr)> body) { loop(index(0), end, 1, body); }
  void loop(int64_t end, llvm::function_ref<void(Expr)> body);
  void whileLoop(llvm::function_ref<Expr()> condition, llvm::function_ref<void()> body);
  void when(Expr condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = {});

  mlir::ImplicitLocOpBuilder builder;
  const mlir::Type i8, i32, i64, f64, ptr;

private:
  mlir::LLVM::LLVMFuncOp target;
};

inline int64_t bytesOf(mlir::Type element) { return element.getIntOrFloatBitWidth() / 8; }

/// `value` rounded up to a multiple of `unit`, which is a power of two.
inline Expr alignUp(Expr value, int64_t unit) { return (value + (unit - 1)) & -unit; }

} // namespace approx
