// Carries a box through a network's layers. The methods differ in what tightens it on the way.
#pragma once

#include "Programs.h"
#include "SweepPlan.h"

namespace approx {

enum class Method { Ibp, IbpObjective, Zonotope, Crown, AlphaCrown, BetaCrown };

/// For each value, how many roundings the sum of the forms that reach it can take.
using Depths = llvm::DenseMap<mlir::Value, int64_t>;
Depths backwardDepths(const Network &network);

/// Those of a sweep over a region.
Fields regionArguments(const Network &network, Method method);

/// Adds what `Sweep::writeOutputs` takes and gives for an objective.
void addObjective(const Network &network, Fields &arguments, Fields &results);

class Sweep {
public:
  /// Builds all that leads up to the network's output. `writeMargins` needs `forMargins`. If the
  /// program takes the box `known`, that cuts the linear layers' boxes. If it takes `generators`, a
  /// zonotope begins with those.
  Sweep(mlir::ImplicitLocOpBuilder &builder, const Network &network, Method method,
        mlir::Type element, bool forMargins = false);

  mlir::Value boxOf(mlir::Value value) const { return known.at(value).box; }

  /// Bounds the outputs or the objective, and writes the results.
  void writeOutputs();

  /// Writes the linear layers' boxes, which a later program can take as `known`.
  void writeHidden();

  /// Or bounds each output less the one that the argument `label` picks.
  void writeMargins();

  /// Or goes on to the network's summary and returns its box.
  mlir::Value boundSummary();

private:
  /// What is known about one of the network's values.
  struct Facts {
    mlir::Value box;
    mlir::Value zonotope;
    mlir::Value offset; ///< Of a layer that has terms.
    mlir::Value lines;  ///< Of an activation or a scale, or of a layer that is split.
    mlir::Value planes; ///< Of a product with one pair for each neuron.
    llvm::SmallVector<mlir::Value> weights; ///< For each of its terms, if they are indexed.
    bool isTight = false;
  };

  template <typename Domain>
  mlir::Type typeFor(mlir::Value value) const {
    return abstractType<Domain>(value, element);
  }

  llvm::SmallVector<mlir::Value> each(mlir::Value Facts::*fact, mlir::ValueRange values);
  mlir::Type oneNumber() const;
  mlir::Value sumOf(mlir::Type result, mlir::ValueRange values,
                    llvm::ArrayRef<mlir::Attribute> terms);
  bool readsOnlyInput(mlir::Operation *layer) const;
  void markReach();
  void start(mlir::Value hull);
  void addLayersUpTo(mlir::Value last);
  llvm::SmallVector<mlir::Value> operandBoxesOf(mlir::Operation *layer);
  /// Also tightens the layer's change, wherever they make its bounds matter.
  mlir::Value chordsOf(net::DifferenceOp layer);
  mlir::Value boxOfDifference(mlir::Operation *layer, mlir::ValueRange inputs);
  void addLinear(mlir::Operation *layer);
  mlir::Value boxOfLinear(mlir::Operation *layer, mlir::ValueRange inputs);
  mlir::Value boxOfMaximum(mlir::Operation *layer);
  mlir::Value planesAround(mlir::Operation *product, int64_t depth);
  void splitFactor(mlir::Operation *layer);
  void addNeuronwise(mlir::Operation *layer);
  void tighten(mlir::Value value, net::ActivationAttr function, mlir::Value factors);

  /// What each row of a back-substitution subtracts: the sum of a value times some factors.
  struct Subtrahend {
    mlir::Value value;
    mlir::Value products; ///< A box.
    mlir::Value lines;    ///< Around them.
  };

  /// Bounds the last layer less the picked neuron's products, with its bias left out.
  mlir::Value boundLessProducts(net::LinearOp last, mlir::Value picked);

  /// Fills `op` with the steps that lead from the value `from` back to the region, or to the box
  /// of any `stop`. `total` is a box around the sum of any `subtrahends`, whose values `from` must
  /// read.
  void addSteps(mlir::Operation *op, mlir::Value from, mlir::Value stop = {},
                llvm::ArrayRef<Subtrahend> subtrahends = {}, mlir::Value total = {});

  /// Continues from a linear layer with shared steps. If those are new, it moves the builder into
  /// them and returns their form.
  mlir::Value share(mlir::Operation *layer, mlir::Value form, mlir::Value lines, mlir::Value stop);

  mlir::ImplicitLocOpBuilder &builder;
  const Network &network;
  const Depths depths;
  const Places linears = Places::ofBoxes(network);
  const Places slots = Places::ofSlots(network);
  const llvm::DenseSet<mlir::Value> wantedWhole;
  const Screening screening;
  Method method;
  const mlir::Type element;
  const bool tightensHiddenLayers;
  const bool tunesHiddenLayers;
  const bool withLevels = hasLevels(network.function);
  mlir::Value region;
  mlir::Value lastCheckpoint;
  llvm::DenseMap<mlir::Value, Facts> known;
  llvm::DenseMap<mlir::Operation *, mlir::Value> chords; ///< Of each difference.
  /// Marks on the neurons that the objective depends on, for the values that have them.
  llvm::DenseMap<mlir::Value, mlir::Value> reached;
  /// The steps that go on from a linear layer. The lines that a form has just been through, if any,
  /// decide how it is stored, so they are part of the key, as is where the steps stop.
  llvm::DenseMap<std::tuple<mlir::Operation *, mlir::Value, mlir::Value>, abstract::StepsOp>
      sharedSteps;
  /// What a sweep before this one found.
  llvm::DenseMap<mlir::Value, Facts> earlier;
};

} // namespace approx
