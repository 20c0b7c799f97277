// What the domains know about an activation. An activation mentions no domain and no target.
#pragma once

#include "approx/Activations/Enclosure.h"
#include "approx/Dialect/Net/Net.h"
#include "approx/Support/Expr.h"
#include "approx/Support/Rounding.h"

#include <llvm/ADT/StringMap.h>

#include <functional>
#include <memory>
#include <optional>

namespace approx {

enum class Trend { Rising, Falling, Varies };

enum class Bend {
  Straight,
  Convex,
  Concave,
  /// Always a safe answer, and a loose one. Such a piece must be the only one.
  Varies,
  /// A rising staircase along the piece's line, which may be level. Any other piece must be
  /// undefined.
  Steps,
  /// The piece is outside the domain. Its ends are not, unless they coincide: that is a pole.
  Undefined,
};

/// How the function behaves from the end of the piece before.
struct Piece {
  double upTo;
  /// A straight piece is `slope * x + intercept`, exactly, and needs no further fact.
  double slope = NAN;
  double intercept = 0;
  Trend trend = Trend::Varies;
  Bend bend = Bend::Straight;
  /// Between two curved pieces, the true end may be this far from `upTo`.
  double slack = 0;
  /// Of steps: each is one level, and `endOfStep` tells where it ends. A search splits them there.
  bool hasLevels = false;
};

/// In order, joined continuously, and the last one up to infinity. Neighbours that are both
/// convex, or both concave, are so together.
using Pieces = llvm::SmallVector<Piece>;

/// Past `at`, a function leaves the curve that its other facts describe for a straight piece.
struct Jump {
  double at;
  Piece onto;
  /// From `at` on, the two differ by at most this, in value and in slope.
  double gap;
};

class Activation {
public:
  virtual ~Activation() = default;
  virtual Pieces pieces() const = 0;

  /// These two need to hold only on the curved pieces, ends included. By default nothing is known.
  virtual Enclosure value(Enclosure x) const { return x.like(NAN); }
  virtual Enclosure derivative(Enclosure x) const { return x.like(NAN); }

  /// For steps whose line rises: at least the distance from their line, anywhere in `x`.
  virtual Expr distanceFromLine(Enclosure x) const { return x.lower.like(NAN); }

  /// For steps with levels: exactly where the one of this level gives way to the next.
  virtual Expr endOfStep(Expr level) const { return level.like(NAN); }

  /// Only a curved function may have one.
  virtual std::optional<Jump> jump() const { return std::nullopt; }

  /// What the table found it by.
  net::ActivationAttr attribute;
};

bool hasPiece(const Pieces &pieces, Bend bend);

inline bool hasLevels(const Pieces &pieces) {
  return llvm::any_of(pieces, [](const Piece &piece) { return piece.hasLevels; });
}

/// Whether every piece is straight. Only then do `Piece::slope` and `valueAt` tell the whole story.
bool isPiecewiseLinear(const Pieces &pieces);

/// `choice(piece)` for the piece that holds `x`. A kink, and a NaN, count to the left.
Expr onPiece(const Pieces &pieces, Expr x, llvm::function_ref<Expr(const Piece &)> choice);

/// A piecewise-linear function at `x`, with two roundings at most in f64.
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

  llvm::SmallVector<llvm::StringRef> names() const;

private:
  struct Entry {
    size_t arity;
    std::function<std::unique_ptr<Activation>(llvm::ArrayRef<double>)> make;
  };
  llvm::StringMap<Entry> entries;
};

/// The built-in activations, and any that a program added before it began to compile.
ActivationTable &activations();

/// False too if the table has no such activation.
bool isStraight(net::ActivationAttr function);

} // namespace approx
