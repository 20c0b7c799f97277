// Bounds and splits the subproblems of a root, which differ only in the ranges of some neurons.
#pragma once

#include "search/Falsifier.h"
#include "search/LinearProgram.h"

namespace approx::runtime::verify {

class NeuronSplitter {
public:
  NeuronSplitter(Search &search, Worker &worker, Relaxer &relaxer, Falsifier &falsifier,
                 Frontier::Hand &hand);

  /// Makes a root of the subproblem, and hands back a node for each case that stays open. It finds
  /// the bounds on layers unless they are given.
  void begin(Subproblem &subproblem, LayerBounds layers);

  /// Splits the nodes in hand, which have one root.
  void expand();

  /// Narrows the ranges of all neurons of the node in hand, and bounds it again.
  void refine();

  /// Takes up the nodes in hand, which have branched on a disjunction.
  void solve();

  /// The steps of a node's copy. Every other attack starts where its linear program leads.
  void attack(const Subproblem &node);
  void tighten(const Subproblem &node);

private:
  /// A candidate of one node in hand. Trial k's children are rows 2 k and 2 k + 1.
  struct Trial {
    Candidate candidate;
    size_t parent;
  };

  LayerBounds boundLayers(const Subproblem &subproblem, int steps, HiddenBounds *known);
  LayerBounds firstLayers(const Subproblem &subproblem);
  Goal goalOf(const OpenCase &open, const Root &root);
  double restOf(const Goal &goal, const Box &ranges, const Box &box, const Box &outputs);
  bool followFirstNodes();
  bool restartProofs(Root &root);
  std::vector<Trial> chooseTrials();
  bool boundNodes(std::span<const Subproblem> nodes, int steps);
  double excessOf(int64_t row, const Subproblem &node);
  void read(int64_t row, Subproblem &node);
  void chooseCandidates(int64_t row, Node &node);
  bool givesBack(const Subproblem &node);
  void follow(Subproblem &node);
  bool isSettledBySolving(Subproblem &node);
  Values tryPoint(const Subproblem &node, Values point);
  void branch(const Subproblem &node, size_t disjunction);
  void addChores(Root &root, double seconds);

  Search &search;
  const Problem &problem;
  Worker &worker;
  Relaxer &relaxer;
  Falsifier &falsifier;
  Frontier::Hand &hand;
  const bool withJumps;
  BetaCrown betaCrown;
  LinearProgram linearProgram;
  Combinations combinations;
  std::vector<Subproblem> children;
  std::vector<std::pair<double, Candidate>> ranked;
};

} // namespace approx::runtime::verify
