// What the neuron splitter does between splits, on copies that are no part of the proof.
#include "search/NeuronSplitter.h"
#include "support/Stopwatch.h"

namespace approx::runtime::verify {
namespace {

/// Of alpha-CROWN, each time that a root's hidden bounds are tightened.
constexpr std::array kStepsOfTightening{4, 12, 36};

} // namespace

/// Attacks, and tighter hidden bounds, are each paid for by the time that splitting has taken.
void NeuronSplitter::addChores(Root &root, double seconds) {
  const std::scoped_lock lock(root.mutex);
  root.secondsSplitting += seconds;
  const auto addIfDue = [&](Root::Chore &chore, Step step) {
    if (root.secondsSplitting < chore.due || hand.followUps.empty() || root.isGivenBack)
      return;
    chore.due = HUGE_VAL;
    Subproblem copy = hand.followUps.back();
    copy.step = step;
    copy.round = chore.round++;
    copy.priority = HUGE_VAL;
    hand.followUps.push_back(std::move(copy));
  };
  addIfDue(root.attack, Step::Attack);
  if (root.tightening.round < std::ssize(kStepsOfTightening))
    addIfDue(root.tightening, Step::Tighten);
  // But for jumps, splits leave later hidden bounds as they are, so a value that may be undefined
  // stays so.
  if (root.tightenings == std::ssize(kStepsOfTightening) &&
      std::ranges::any_of(hand.followUps, [&](const Subproblem &node) {
        return node.excess == HUGE_VAL && !root.isGivenBack && !node.node.beginsWithJumps &&
               node.node.goal->tightenings == root.tightenings;
      }))
    search.giveUpProof(APPROX_ENDING_STALLED);
}

void NeuronSplitter::attack(const Subproblem &node) {
  constexpr double kSplittingPerAttack = 12;
  constexpr int kLengths = 4;
  const Stopwatch watch;
  Root &root = *node.node.root;
  Subproblem target = root.whole;
  target.round = node.round % kLengths;
  if (target.round % 2 == 1) {
    falsifier.attack(target);
  } else if (const std::optional<Solution> solution = linearProgram.solve(node, true)) {
    tryPoint(node, solution->point);
    target.cases = {node.node.goal->open};
    falsifier.attack(target, solution->point);
  }
  root.repeat(root.attack, kSplittingPerAttack * watch.seconds());
}

void NeuronSplitter::tighten(const Subproblem &node) {
  constexpr double kSplittingPerTightening = 4;
  Root &root = *node.node.root;
  LayerBounds layers =
      boundLayers(root.whole, kStepsOfTightening[node.round], root.layers()->hidden.get());
  if (!layers.hidden)
    return;
  const double seconds = layers.seconds;
  root.tighten(std::move(layers));
  root.repeat(root.tightening, kSplittingPerTightening * seconds);
}

} // namespace approx::runtime::verify
