// Chooses an arrangement for each value of a block, and moves the terms to match.
#pragma once

#include "Arrangement.h"

#include <deque>

namespace approx::net {

/// Activations and reorders keep each neuron's identity. The values that they connect are one
/// *layer*, whose neurons are numbered as in its first value, and which gets one arrangement.
class LayoutPlan {
public:
  LayoutPlan(mlir::Block &block, bool blockPixels);

  bool covers(mlir::Value value) const { return views.contains(value); }

  /// How `value` holds its layer's neurons in the block as it was given.
  const Arrangement &original(mlir::Value value) const { return views.at(value).arrangement; }

  const Arrangement &chosen(mlir::Value value) const { return views.at(value).layer->arrangement; }

  /// The terms, between chosen arrangements, that replace the one for this input of a linear op.
  llvm::ArrayRef<TermAttr> termsFor(mlir::OpOperand &input) const {
    return linkOf.at(&input)->moved;
  }

private:
  struct Link;

  enum class Choice { None, Free, ForConvolution };

  struct Layer {
    Arrangement arrangement;
    Choice choice = Choice::None;
    std::vector<Link *> links = {};
    bool hasPartials = false;
  };

  struct View {
    Layer *layer;
    Arrangement arrangement;
  };

  enum class Kind {
    /// Has a matrix of its own for every pair of sites, so any arrangement suits it.
    Full,
    /// Pairs some inputs with some outputs, one to one.
    Pairing,
    /// Single weights, whose sites say nothing about what belongs together.
    Scalar,
    /// Shares matrices or leaves out edges, which only its own arrangement can express.
    Convolution
  };

  /// One term of a linear op, or which neurons a product or a log-sum-exp reads.
  struct Link {
    TermAttr term;
    View input;
    View output;
    Kind kind = Kind::Convolution;
    /// For a pairing, the partner of each neuron of the input's layer, and of the output's.
    std::vector<int32_t> partnersOfInput = {};
    std::vector<int32_t> partnersOfOutput = {};
    /// Empty until it is moved to the arrangements now chosen.
    llvm::SmallVector<TermAttr> moved = {};
  };

  View viewOf(mlir::Value value);
  void addOp(mlir::Operation &op);
  Link &addLink(Link link);
  static void classify(Link &link);
  void followConvolutions();
  static bool followSources(Layer &layer);
  static void chooseFreely(Layer &layer, bool blockPixels);
  static void spreadFrom(llvm::ArrayRef<Layer *> decided, Choice choice);
  static void blockPixelsOf(Layer &layer);
  static int64_t costWith(const Layer &layer, PixelBlock block);
  static llvm::LogicalResult move(Link &link);
  void moveTerms();

  std::deque<Layer> layers;
  std::deque<Link> links;
  llvm::DenseMap<mlir::Value, View> views;
  llvm::DenseMap<mlir::OpOperand *, Link *> linkOf;
};

} // namespace approx::net
