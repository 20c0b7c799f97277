// What the domains know about an activation. An activation mentions no domain and no target.
#pragma once

#include "approx/Dialect/Net/Net.h"
#include "approx/Support/Expr.h"
#include "approx/Support/Rounding.h"

#include <functional>
#include <memory>

namespace approx {

/// The function is `slope * x + intercept`, exactly, from the end of the piece before.
struct Piece {
  double upTo;
  double slope;
  double intercept = 0;
};

/// In order, joined continuously, and the last one up to infinity.
using Pieces = llvm::SmallVector<Piece>;

class Activation {
public:
  virtual ~Activation() = default;
  virtual Pieces pieces() const = 0;
};

/// `choice(piece)` for the piece that holds `x`. A kink, and a NaN, count to the left.
Expr onPiece(const Pieces &pieces, Expr x, llvm::function_ref<Expr(const Piece &)> choice);

/// The function at `x`, with two roundings at most.
Expr valueAt(const Pieces &pieces, Expr x);

/// Whether the function is zero over a whole piece, so that zeros are worth skipping after it.
bool makesZeros(const Pieces &pieces);

class ActivationTable {
public:
  /// `T` is constructed from `Arity` parameters, each a double.
  template <typename T, size_t Arity = 0>
  void add(llvm::StringRef name) {
    entries[name] = {Arity, [](llvm::ArrayRef<double> parameters) {
                       return [&]<size_t... I>(std::index_sequence<I...>) {
                         return std::make_unique<T>(parameters[I]...);
                       }(std::make_index_sequence<Arity>());
                     }};
  }

  /// Null unless the name and the number of parameters are known.
  std::unique_ptr<Activation> find(net::ActivationAttr function) const;

private:
  struct Entry {
    size_t arity;
    std::function<std::unique_ptr<Activation>(llvm::ArrayRef<double>)> make;
  };
  llvm::StringMap<Entry> entries;
};

/// The built-in activations, and any that a program added before it began to compile.
ActivationTable &activations();

} // namespace approx
