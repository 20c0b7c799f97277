#pragma once

#include "Workspace.h"

namespace approx::cpu {

/// The products of a `kernel.contract` at one output site.
class Contraction {
public:
  Contraction(Kernel &kernel, kernel::ContractOp op);

  /// Leaves [query][sum][stride] at `Kernel::sums`.
  void multiplyPlanes(Expr site);
  /// Fills the site's listed rows of `result`.
  void multiplyRows(Expr site, const Rows &result, const KeyTable &keys);

private:
  struct Term {
    net::TermAttr attribute;
    Grid input;
    Pointer matrices;
    int64_t matrixSize;
    llvm::SmallVector<Pointer> planes;
    bool skipsZeroPlanes;
    Rows rows;
  };

  /// Some adjacent vectors of the output's channels.
  struct Panel {
    Expr first;
    int64_t vectors;
  };

  /// Sums held in registers: a panel of each of several inputs' products.
  class Tile;

  void forEachPanel(int64_t widest, llvm::function_ref<void(Panel)> body);
  void forEachTile(Expr begin, Expr end, int64_t tallest,
                   llvm::function_ref<void(Expr, int64_t)> body);
  void multiplyPlaneTile(Expr site, Panel panel, Expr query, int64_t queries);
  void multiplyListed(const Term &term, Expr source, Pointer matrix,
                      llvm::function_ref<Pointer(Expr)> destination);
  void multiplyFresh(const Term &term, Expr source, Pointer matrix, const KeyTable &keys,
                     llvm::function_ref<Pointer(Expr)> destination);
  /// How many inputs a tile can have when its panel has this many vectors.
  int64_t tallestTile(int64_t vectors) const;
  int64_t widestPanel(int64_t leastHeight) const;

  Kernel &k;
  kernel::ContractOp op;
  Grid grid;
  int64_t lanes;
  int64_t stride;
  std::vector<Term> terms;
};

} // namespace approx::cpu
