#include "search/NeuronSplitter.h"

#include "exec/Policy.h"
#include "support/Stopwatch.h"

#include <utility>

namespace approx::runtime::verify {
namespace {

/// Of beta-CROWN, for a node with no splits.
constexpr int kStepsOfRoot = 24;

bool anyNeedsF64(std::span<const Subproblem> nodes) {
  return std::ranges::any_of(nodes, &Subproblem::needsF64);
}

/// A child starts from its parent's duals, so it needs few steps unless they are short.
int stepsFor(std::span<const Subproblem> parents) {
  constexpr double kAtFullPace = 4;
  // Only the split itself can give these a bound.
  if (std::ranges::all_of(parents, [](const Subproblem &parent) {
        return parent.node.beginsWithJumps && parent.excess == HUGE_VAL;
      }))
    return 0;
  double pace = 0;
  for (const Subproblem &parent : parents)
    pace += parent.node.pace / static_cast<double>(parents.size());
  return static_cast<int>(kAtFullPace * std::pow(std::min(pace, 1.0), -0.7));
}

/// Whether its relaxations are too tight to explain its excess. Then its duals are far from the
/// best, or it holds a witness, and splitting mends neither.
bool isStuck(const Subproblem &node) {
  constexpr double kTimesCost = 4;
  return node.excess < HUGE_VAL && node.excess > kTimesCost * node.node.totalCost;
}

/// How far a bound fell. Falling far below zero is worth no more.
double fall(double before, double after) {
  constexpr double kMostTimes = 4;
  return std::max(0.0, std::min(before - after, kMostTimes * before));
}

} // namespace

NeuronSplitter::NeuronSplitter(Search &search, Worker &worker, Relaxer &relaxer,
                               Falsifier &falsifier, Frontier::Hand &hand)
    : search(search), problem(search.setting.problem), worker(worker), relaxer(relaxer),
      falsifier(falsifier), hand(hand), withJumps(hasJumps(worker.executor.verifier)),
      betaCrown(worker), linearProgram(problem, betaCrown, search.executor), combinations(problem) {
}

LayerBounds NeuronSplitter::boundLayers(const Subproblem &subproblem, int steps,
                                        HiddenBounds *known) {
  relaxer.clear();
  relaxer.addBox(subproblem.box, subproblem.needsF64);
  return relaxer.runKeepingLayers(steps, known);
}

// Where back-substitution is too dear for a box, splits at jumps begin on intervals. They often
// need no more, and otherwise the root is tightened once they have taken as long as that would.
LayerBounds NeuronSplitter::firstLayers(const Subproblem &subproblem) {
  constexpr double kWorkInSecond = 1e10;
  if (!withJumps || search.setting.plan.method != APPROX_METHOD_FORWARD ||
      !problem.property.products.empty())
    return boundLayers(subproblem, 0, nullptr);
  LayerBounds layers = betaCrown.noLayers();
  layers.seconds = static_cast<double>(layers.hidden->lower.numbers.size()) *
                   static_cast<double>(falsifier.points.signature.work()) / kWorkInSecond;
  return layers;
}

Goal NeuronSplitter::goalOf(const OpenCase &open, const Root &root) {
  const std::shared_ptr<const LayerBounds> layers = root.layers();
  const Box &outputs = layers->outputs;
  Goal goal{open, std::vector<double>(outputs.size())};
  goal.open.affine = {};
  if (!readsOutputs(problem, open.combination)) // No split could lower its bound.
    goal.open.combination = {};
  int constraints = 0;
  open.forEachConstraint(problem, [&](int32_t index) {
    const vnnlib::Constraint &constraint = problem.property.constraints[index];
    goal.isPlain = ++constraints == 1 && constraint.inputs == 0 && constraint.products == 0 &&
                   open.pending.empty() && problem.equalities.definitions.empty();
    if (goal.open.combination[0].weight == 0 && constraint.readsOutputs())
      goal.open.combination = {{{index, problem.scaleOf(index)}}};
  });
  combinations.writeForm(goal.open.combination, root.whole.box, outputs, goal.form);
  goal.rest = restOf(goal, outputs, root.whole.box, outputs);
  return goal;
}

/// The goal's form was written for outputs in `ranges`. The result holds where they are in
/// `outputs`.
double NeuronSplitter::restOf(const Goal &goal, const Box &ranges, const Box &box,
                              const Box &outputs) {
  AffineBound rest;
  combinations.complete(goal.open.combination, box, ranges, outputs, 0, {}, rest);
  return rest.top(box);
}

void NeuronSplitter::begin(Subproblem &subproblem, LayerBounds layers) {
  if (!layers.hidden)
    layers = firstLayers(subproblem);
  if (!layers.hidden)
    return search.giveUpProof(relaxer.query(0).status);
  subproblem.needsF64 |=
      withJumps; // float32 would round a range that ends short of a jump onto it.
  const auto root = std::make_shared<Root>(subproblem, std::move(layers));
  if (!betaCrown.prepare(*root, subproblem.needsF64))
    return search.giveUpProof(APPROX_ENDING_MEMORY);
  Subproblem first;
  first.region = subproblem.region;
  first.step = Step::SplitNeuron;
  first.depth = subproblem.depth;
  first.share = subproblem.share / static_cast<double>(subproblem.cases.size());
  first.needsF64 = subproblem.needsF64;
  first.node.root = root;
  first.node.wordsOfRoot = root->words() / subproblem.cases.size();
  for (std::span cases = subproblem.cases; !cases.empty(); cases = cases.subspan(children.size())) {
    children.assign(std::min<size_t>(betaCrown.lanes(first.needsF64), cases.size()), first);
    for (size_t row = 0; row < children.size(); ++row)
      children[row].node.goal = std::make_shared<Goal>(goalOf(cases[row], *root));
    if (!followFirstNodes())
      return;
  }
  subproblem.cases.clear();
  ++hand.settled;
}

/// Bounds the children, which have no splits. False if the search cannot go on.
bool NeuronSplitter::followFirstNodes() {
  if (!boundNodes(children, kStepsOfRoot))
    return false;
  for (int64_t row = 0; row < std::ssize(children); ++row)
    read(row, children[row]);
  for (Subproblem &child : children)
    follow(child);
  return true;
}

// A split that was chosen on looser hidden bounds and fewer pseudo-costs doubles the work below it
// for little. So each proof begins again: the first of its nodes to come up replaces them all.
bool NeuronSplitter::restartProofs(Root &root) {
  std::vector<Subproblem> &nodes = hand.subproblems;
  children.clear();
  std::unique_lock lock(root.mutex);
  const int tightenings = root.tightenings;
  for (const Subproblem &node : nodes)
    if (const Goal &goal = *node.node.goal;
        goal.isPlain && goal.tightenings < tightenings && !std::exchange(goal.isReplaced, true))
      children.push_back(node);
  lock.unlock();
  for (Subproblem &first : children) {
    const auto goal = std::make_shared<Goal>(goalOf(first.node.goal->open, root));
    goal->tightenings = tightenings;
    first.depth = root.whole.depth;
    first.excess = HUGE_VAL;
    first.node = {};
    first.node.root = nodes.front().node.root;
    first.node.goal = goal;
  }
  if (!children.empty() && !followFirstNodes())
    return false;
  lock.lock();
  hand.settled += static_cast<int64_t>(
      std::erase_if(nodes, [](const Subproblem &node) { return node.node.goal->isReplaced; }));
  return true;
}

/// False if the search cannot go on.
bool NeuronSplitter::boundNodes(std::span<const Subproblem> nodes, int steps) {
  search.boxes += std::ssize(nodes);
  if (!betaCrown.begin(*nodes.front().node.root, std::ssize(nodes), anyNeedsF64(nodes), false)) {
    search.giveUpProof(APPROX_ENDING_MEMORY);
    return false;
  }
  for (int64_t row = 0; row < std::ssize(nodes); ++row)
    betaCrown.write(row, nodes[row].node, nodes[row].node.goal->form)[Field::Excess][0] =
        std::isfinite(nodes[row].excess) ? nodes[row].excess : 0;
  return betaCrown.run(steps);
}

double NeuronSplitter::excessOf(int64_t row, const Subproblem &node) {
  const Goal &goal = *node.node.goal;
  const Box &inputs = node.node.root->whole.box;
  // The root's outputs may have no bounds where the node's have. Only products read their ranges.
  const double rest = withJumps && problem.property.products.empty()
                          ? restOf(goal, {}, inputs, betaCrown.outputs(row))
                          : goal.rest;
  const double excess = addUp(betaCrown.bound(row), rest);
  // No bound with a rounding error shows that a ReLU which is off is not above 0.
  if (excess >= 0 && goal.open.isFalseOn(problem, inputs, betaCrown.outputs(row)))
    return -DBL_MIN;
  return std::isfinite(excess) ? excess : HUGE_VAL;
}

/// Takes a node's excess and, if it stays open, its duals and its best candidates.
void NeuronSplitter::read(int64_t row, Subproblem &subproblem) {
  constexpr double kFaster = 1.5;
  constexpr double kSlower = 0.6;
  constexpr double kLeastPace = 0.1;
  Node &node = subproblem.node;
  if (const double excess = excessOf(row, subproblem);
      excess > subproblem.excess && node.pace > kLeastPace) {
    // Its steps were too long, so it goes on from its parent's duals.
    node.pace = std::max(kLeastPace, kSlower * node.pace);
  } else {
    if (const auto splits = static_cast<double>(node.splits.size());
        splits > 0 && std::isfinite(subproblem.excess))
      node.fallPerSplit =
          std::lerp(node.fallPerSplit, subproblem.excess - excess, std::max(0.25, 1 / splits));
    subproblem.excess = excess;
    if (excess < 0)
      return;
    node.pace = std::min(1.0, kFaster * node.pace);
    node.duals = excess < HUGE_VAL ? betaCrown.duals(row) : nullptr;
  }
  chooseCandidates(row, node);
}

// A cost leaves out what a split does for later layers' boxes. Nothing loosens those before the
// first layer that can be split, so if that has jumps they come first.
void NeuronSplitter::chooseCandidates(int64_t row, Node &node) {
  constexpr size_t kCandidates = 8;
  const Returned points = betaCrown[row][Field::Point];
  const Returned costs = betaCrown[row][Field::Cost];
  const Returned jumps = betaCrown[row][Field::Jump];
  ranked.clear();
  const std::scoped_lock lock(node.root->mutex);
  for (int32_t neuron = 0; neuron < std::ssize(points); ++neuron)
    if (const Candidate candidate{neuron, points[neuron], costs[neuron],
                                  withJumps ? jumps[neuron] : 0};
        std::isfinite(candidate.point))
      ranked.emplace_back(node.root->pseudoCosts.expectedGain(candidate), candidate);
  node.totalCost = 0;
  for (const auto &[gain, candidate] : ranked)
    node.totalCost += candidate.cost;
  const double layer = ranked.empty() ? 0 : std::abs(ranked.front().second.jump);
  node.beginsWithJumps = layer > 0;
  if (node.beginsWithJumps)
    std::erase_if(ranked, [&](const auto &entry) { return std::abs(entry.second.jump) != layer; });
  const auto last = ranked.begin() + std::min(kCandidates, ranked.size());
  std::ranges::partial_sort(ranked, last, std::greater(), &std::pair<double, Candidate>::first);
  node.candidates.clear();
  for (auto best = ranked.begin(); best != last; ++best)
    node.candidates.push_back(best->second);
}

// Each parent tries its best candidate, and lanes that would be idle try the next best.
std::vector<NeuronSplitter::Trial> NeuronSplitter::chooseTrials() {
  const std::vector<Subproblem> &parents = hand.subproblems;
  hand.mostNodes = std::max<int64_t>(1, betaCrown.lanes(anyNeedsF64(parents)) / 2);
  std::vector<Trial> trials;
  const auto hasRoom = [&] { return std::ssize(trials) % hand.mostNodes != 0; };
  for (size_t rank = 0, before = SIZE_MAX; std::exchange(before, trials.size()) != trials.size();
       ++rank)
    for (size_t k = 0; k < parents.size() && (rank == 0 || hasRoom()); ++k)
      if (rank < parents[k].node.candidates.size())
        trials.push_back({parents[k].node.candidates[rank], k});
  children.clear();
  for (const auto &[candidate, parent] : trials)
    for (const bool isAbove : {false, true}) {
      Subproblem &child = children.emplace_back(parents[parent]);
      ++child.depth;
      child.node.wordsOfRoot = 0;
      child.node.splits.push_back(candidate.sideOf(isAbove));
    }
  return trials;
}

void NeuronSplitter::expand() {
  const Stopwatch watch;
  std::vector<Subproblem> &parents = hand.subproblems;
  const std::shared_ptr<Root> root = parents.front().node.root;
  if (!search.maySplit())
    return search.giveUpProof(APPROX_ENDING_STALLED);
  if (!restartProofs(*root))
    return;
  for (Subproblem &parent : parents)
    if (root->grantsRefinement(parent)) {
      parent.step = Step::Refine;
      hand.followUps.push_back(parent);
    }
  hand.settled += static_cast<int64_t>(
      std::erase_if(parents, [](const Subproblem &node) { return node.step == Step::Refine; }));
  if (parents.empty())
    return;
  const std::vector<Trial> trials = chooseTrials();
  if (!boundNodes(children, stepsFor(parents)))
    return;
  struct Best {
    double gain = -1;
    int64_t row = 0;
  };
  std::vector<Best> best(parents.size());
  {
    const std::scoped_lock lock(root->mutex);
    for (int64_t row = 0; const auto &[candidate, parent] : trials) {
      const double before = parents[parent].excess;
      const double gain = fall(before, excessOf(row, children[row])) +
                          fall(before, excessOf(row + 1, children[row + 1]));
      root->pseudoCosts.learn(candidate, gain);
      root->earnRefinement(2);
      if (!(gain <= best[parent].gain))
        best[parent] = {gain, row};
      row += 2;
    }
  }
  for (const Best &chosen : best)
    for (const int64_t row : {chosen.row, chosen.row + 1})
      read(row, children[row]);
  for (const Best &chosen : best)
    for (const int64_t row : {chosen.row, chosen.row + 1})
      follow(children[row]);
  hand.settled += std::ssize(parents);
  parents.clear();
  addChores(*root, watch.seconds());
}

/// Once its first jumps are settled, a value that may still be undefined needs smaller inputs. The
/// root's box then replaces all its nodes. True if it has.
bool NeuronSplitter::givesBack(const Subproblem &node) {
  Root &root = *node.node.root;
  if (withJumps && node.excess == HUGE_VAL && !node.node.beginsWithJumps &&
      problem.property.products.empty() && splittingPays(problem.freeInputs(root.whole.box)) &&
      !root.isGivenBack.exchange(true)) {
    Subproblem &whole = hand.followUps.emplace_back(root.whole);
    whole.progress = {whole.depth, HUGE_VAL, true};
  }
  return root.isGivenBack;
}

/// Hands back a node that stays open. The search goes depth first, which keeps few nodes and lets
/// each batch profit from what the last one taught.
void NeuronSplitter::follow(Subproblem &node) {
  if (node.excess < 0 || givesBack(node))
    return;
  const bool isLeaf = node.node.candidates.empty();
  // One node in float64 slows its whole batch, and most that come this near close at the next
  // split.
  constexpr int kMostNearMisses = 6;
  node.node.nearMisses += node.excess < node.node.root->whole.rounding;
  node.needsF64 |= isLeaf || node.node.nearMisses > kMostNearMisses;
  node.priority = node.depth + 1 - 1 / (1 + node.excess);
  node.step = Step::SplitNeuron;
  if ((isLeaf || !node.node.goal->isPlain || isStuck(node)) && isSettledBySolving(node))
    return;
  if (isLeaf) {
    search.giveUpProof(APPROX_ENDING_STALLED);
    node.step = Step::Stalled;
  }
  hand.followUps.push_back(std::move(node));
}

void NeuronSplitter::refine() {
  constexpr int kSteps = 8;
  Subproblem &node = hand.subproblems.front();
  const double before = node.excess;
  const double fallPerSplit = node.node.fallPerSplit;
  if (!betaCrown.refine(node.node, node.needsF64, kSteps) || !boundNodes({&node, 1}, kSteps))
    return search.giveUpProof(APPROX_ENDING_MEMORY);
  read(0, node);
  node.node.fallPerSplit = fallPerSplit;
  node.node.root->learnRefinement(fall(before, node.excess) / fallPerSplit);
  follow(node);
  ++hand.settled;
  hand.subproblems.clear();
}

} // namespace approx::runtime::verify
