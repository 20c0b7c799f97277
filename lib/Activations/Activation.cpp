#include "BuiltIn.h"
#include "Precision.h"

namespace approx {

bool hasPiece(const Pieces &pieces, Bend bend) {
  return llvm::any_of(pieces, [&](const Piece &piece) { return piece.bend == bend; });
}

bool isPiecewiseLinear(const Pieces &pieces) {
  return llvm::all_of(pieces, [](const Piece &piece) { return piece.bend == Bend::Straight; });
}

Expr onPiece(const Pieces &pieces, Expr x, llvm::function_ref<Expr(const Piece &)> choice) {
  Expr chosen = choice(pieces.front());
  for (auto [before, piece] : llvm::zip(pieces, llvm::drop_begin(pieces)))
    chosen = select(x > Precision(x).down(before.upTo), choice(piece), chosen);
  return chosen;
}

Expr valueAt(const Pieces &pieces, Expr x) {
  return onPiece(pieces, x, [&](const Piece &piece) {
    const Expr product = scaled(piece.slope, x);
    return piece.intercept == 0 ? product : product + piece.intercept;
  });
}

bool makesZeros(const Pieces &pieces) {
  return llvm::any_of(pieces,
                      [](const Piece &piece) { return piece.slope == 0 && piece.intercept == 0; });
}

std::unique_ptr<Activation> ActivationTable::find(net::ActivationAttr function) const {
  const auto entry = entries.find(function.getFunction());
  const std::vector<double> parameters = function.parameters();
  if (entry == entries.end() || entry->second.arity != parameters.size())
    return nullptr;
  std::unique_ptr<Activation> made = entry->second.make(parameters);
  made->attribute = function;
  return made;
}

llvm::SmallVector<llvm::StringRef> ActivationTable::names() const {
  auto names = llvm::to_vector(entries.keys());
  llvm::sort(names);
  return names;
}

bool isStraight(net::ActivationAttr function) {
  const std::unique_ptr<Activation> facts = activations().find(function);
  return facts && isPiecewiseLinear(facts->pieces());
}

ActivationTable &activations() {
  static ActivationTable table = [] {
    ActivationTable builtIn;
    for (auto *add :
         {addAbs,       addArcs,      addClip,     addElu,       addErf,   addExp,  addGelu,
          addHardSwish, addLeakyRelu, addLog,      addNarrowing, addPower, addRelu, addSigmoid,
          addSilu,      addSoftplus,  addSoftsign, addSteps,     addTanh,  addWaves})
      add(builtIn);
    return builtIn;
  }();
  return table;
}

} // namespace approx
