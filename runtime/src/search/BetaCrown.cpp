#include "search/BetaCrown.h"

#include <bit>

namespace approx::runtime::verify {
namespace {

constexpr std::array kDuals{Field::Alpha, Field::Beta, Field::Rate};
constexpr std::array kTunedDuals{Field::TunedAlpha, Field::TunedBeta, Field::TunedRate};
constexpr std::array kOfEachSlot{
    Field::SplitLower, Field::SplitUpper, Field::Alpha, Field::Beta, Field::Rate, Field::TunedAlpha,
    Field::TunedBeta,  Field::TunedRate,  Field::Point, Field::Jump, Field::Cost};

/// Gives each neuron for which `isUnstable` holds the next slot, and returns their number.
template <typename Test>
int64_t assignSlots(Buffer &slots, int64_t neurons, const Test &isUnstable) {
  int64_t count = 0;
  slots = {std::vector<double>(neurons)};
  for (int64_t neuron = 0; neuron < neurons; ++neuron)
    slots.numbers[neuron] = std::bit_cast<double>(isUnstable(neuron) ? count++ : int64_t{-1});
  return count;
}

} // namespace

bool hasJumps(const approx_verifier &verifier) {
  return hasProgram(verifier, ProgramId::BetaCrown) &&
         sizeOf(*programOf(verifier, ProgramId::BetaCrown).code, Field::Jump) > 0;
}

BatchOf<Record> &BetaCrown::batchFor(bool needsF64) {
  const approx_verifier &verifier = worker.executor.verifier;
  std::optional<BatchOf<Record>> &kept = batches[needsF64];
  if (!kept) {
    const bool isF32 =
        !needsF64 && hasProgram(verifier, ProgramId::BetaCrown, APPROX_PRECISION_F32);
    kept.emplace(programOf(verifier, ProgramId::BetaCrown,
                           isF32 ? APPROX_PRECISION_F32 : APPROX_PRECISION_F64));
  }
  return *kept;
}

int64_t BetaCrown::lanes(bool needsF64) {
  const Device &device = worker.device();
  const approx_program &program = batchFor(needsF64).program;
  constexpr int64_t kMostSlots = 1 << 22; // Of all rows. Their records take about 300 MB.
  const int64_t thatFit = kMostSlots / std::max<int64_t>(1, sizeOf(program, Field::Slot));
  return device.isCpu() ? program.batch
                        : std::max<int64_t>(2, std::min(thatFit, device.batchSize()));
}

// With a slot for every neuron, those that can be split are the ones that get a point.
bool BetaCrown::prepare(Root &root, bool needsF64) {
  const int64_t neurons = sizeOf(batchFor(needsF64).program, Field::Slot);
  Buffer everyNeuron;
  assignSlots(everyNeuron, neurons, [](int64_t) { return true; });
  if (!begin(root, everyNeuron, neurons, 1, needsF64, false, root.layers()->hidden))
    return false;
  write(0, {}, {});
  if (!run(0))
    return false;
  const Returned points = (*this)[0][Field::Point];
  root.unstable = assignSlots(root.slots, neurons,
                              [&](int64_t neuron) { return std::isfinite(points[neuron]); });
  root.pseudoCosts.resize(root.unstable);
  return true;
}

LayerBounds BetaCrown::noLayers() {
  const approx_program &program = batchFor(true).program;
  const int64_t outputs = sizeOf(program, Field::Form);
  return {std::make_shared<HiddenBounds>(sizeOf(program, Field::KnownLower)),
          {std::vector(outputs, -HUGE_VAL), std::vector(outputs, HUGE_VAL)}};
}

std::optional<Box> BetaCrown::enclose(const Box &inputs) {
  Subproblem whole;
  whole.box = inputs;
  Root root(std::move(whole), noLayers());
  assignSlots(root.slots, sizeOf(batchFor(true).program, Field::Slot),
              [](int64_t) { return false; });
  if (!begin(root, 1, true, false))
    return std::nullopt;
  write(0, {}, {});
  return run(0) ? std::optional(outputs(0)) : std::nullopt;
}

bool BetaCrown::begin(Root &root, int64_t rows, bool needsF64, bool keepsSlopes) {
  return begin(root, root.slots, root.unstable, rows, needsF64, keepsSlopes, root.layers()->hidden);
}

bool BetaCrown::begin(Root &root, Buffer &slots, int64_t neurons, int64_t rows, bool needsF64,
                      bool keepsSlopes, std::shared_ptr<HiddenBounds> hidden) {
  using enum Field;
  batch = &batchFor(needsF64);
  const int64_t numbers = std::ssize(kOfEachSlot) * neurons + 3 * batch->signature.outputs +
                          (keepsSlopes ? std::ssize(root.whole.box) : 0);
  const int64_t more =
      std::max<int64_t>(0, rows * numbers * int64_t{sizeof(double)} - reserved[needsF64]);
  if (more > 0 && !worker.device().reserve(worker.index, more))
    return false;
  reserved[needsF64] += more;
  if (!worker.admit(batch->signature))
    return false;
  known = std::move(hidden);
  batch->bind(InputLower, &root.inputLower);
  batch->bind(InputUpper, &root.inputUpper);
  batch->bind(KnownLower, &known->lower);
  batch->bind(KnownUpper, &known->upper);
  batch->bind(Slot, &slots);
  for (const Field field : kOfEachSlot)
    batch->setRows(field, neurons);
  batch->setRows(Slopes, keepsSlopes ? 1 : 0);
  batch->reset(rows);
  return true;
}

Record BetaCrown::write(int64_t row, const Node &node, std::span<const double> form) {
  constexpr double kFirstRate = 0.5;
  constexpr double kRateOfNewSplit = 1;
  const Record record = (*batch)[row];
  std::ranges::fill(record[Field::Form], 0);
  std::ranges::copy(form, record[Field::Form].begin());
  const Argument lower = record[Field::SplitLower];
  const Argument upper = record[Field::SplitUpper];
  if (node.ranges) {
    std::ranges::copy(node.ranges->lower, lower.begin());
    std::ranges::copy(node.ranges->upper, upper.begin());
  } else {
    std::ranges::fill(lower, -HUGE_VAL);
    std::ranges::fill(upper, HUGE_VAL);
  }
  for (const auto &[neuron, isAbove, point] : node.splits)
    isAbove ? raiseTo(lower[neuron], point) : cutTo(upper[neuron], point);
  for (size_t k = 0; k < kDuals.size(); ++k) {
    const Argument numbers = record[kDuals[k]];
    if (node.duals)
      std::copy_n(node.duals->data() + k * numbers.size(), numbers.size(), numbers.begin());
    else
      std::ranges::fill(numbers, kDuals[k] == Field::Rate ? kFirstRate : 0);
  }
  if (!node.splits.empty())
    record[Field::Rate][node.splits.back().neuron] = kRateOfNewSplit;
  record[Field::Pace][0] = node.pace;
  record[Field::Excess][0] = 0;
  return record;
}

// A row assumes that its neuron is past the point, and has a multiplier there that takes no steps.
// So it bounds how far past the point the neuron can be. That needs the point to be inside the
// neuron's range, so all rows get the hidden bounds and the ranges from which the points came.
bool BetaCrown::refine(Node &node, bool needsF64, int steps) {
  constexpr double kUrge = 3; // How far a bound is said to have to fall, in its own sizes.
  Root &root = *node.root;
  if (!begin(root, 1, needsF64, false))
    return false;
  const std::shared_ptr<HiddenBounds> hidden = known;
  const Record first = write(0, node, {});
  if (!run(0))
    return false;
  Node plain;
  const auto ranges = std::make_shared<Box>();
  ranges->lower.assign(first[Field::SplitLower].begin(), first[Field::SplitLower].end());
  ranges->upper.assign(first[Field::SplitUpper].begin(), first[Field::SplitUpper].end());
  plain.ranges = std::make_shared<Box>(*ranges);
  std::vector<Split> sides;
  for (int32_t neuron = 0; neuron < root.unstable; ++neuron)
    if (const double point = first[Field::Point][neuron]; std::isfinite(point))
      sides.insert(sides.end(), {{neuron, false, point}, {neuron, true, point}});
  double usualReach = 0; // In the last batch.
  for (std::span left = sides; !left.empty(); left = left.subspan(batch->size())) {
    if (!begin(root, root.slots, root.unstable, std::min(lanes(needsF64), std::ssize(left)),
               needsF64, false, hidden))
      return false;
    for (int64_t row = 0; row < batch->size(); ++row) {
      const auto [neuron, isAbove, point] = left[row];
      const Record record = write(row, plain, {});
      record[isAbove ? Field::SplitLower : Field::SplitUpper][neuron] = point;
      record[Field::Beta][neuron] = isAbove ? 1 : -1;
      record[Field::Rate][neuron] = 0;
      record[Field::Excess][0] = kUrge * usualReach;
    }
    if (!run(steps))
      return false;
    double sum = 0;
    for (int64_t row = 0; row < batch->size(); ++row) {
      const auto [neuron, isAbove, point] = left[row];
      if (!std::isfinite(bound(row)) ||
          (*batch)[row][Field::TunedBeta][neuron] != (isAbove ? 1 : -1))
        continue;
      const double reach = std::max(bound(row), 0.0);
      sum += reach;
      if (isAbove)
        cutTo(ranges->upper[neuron], addUp(point, reach));
      else
        raiseTo(ranges->lower[neuron], -addUp(-point, reach));
    }
    usualReach = sum / static_cast<double>(batch->size());
  }
  node.ranges = ranges;
  node.refinedSplits = node.splits.size();
  return true;
}

bool BetaCrown::run(int steps) {
  for (int64_t row = 0; row < batch->size(); ++row)
    (*batch)[row].setInteger(Field::Steps, steps);
  worker.run(*batch);
  return batch->finished() == batch->size();
}

double BetaCrown::bound(int64_t row) {
  double upper = HUGE_VAL;
  cutTo(upper, (*batch)[row][Field::Bound][0]);
  return upper;
}

Box BetaCrown::outputs(int64_t row) {
  const Returned lower = (*batch)[row][Field::OutputLower];
  const Returned upper = (*batch)[row][Field::OutputUpper];
  Box box{std::vector(lower.size(), -HUGE_VAL), std::vector(lower.size(), HUGE_VAL)};
  for (size_t j = 0; j < box.size(); ++j)
    if (std::isfinite(lower[j]) && std::isfinite(upper[j])) {
      box.lower[j] = lower[j];
      box.upper[j] = upper[j];
    }
  return box;
}

std::shared_ptr<const std::vector<float>> BetaCrown::duals(int64_t row) {
  auto all = std::make_shared<std::vector<float>>();
  const Record record = (*batch)[row];
  all->reserve(kDuals.size() * record[Field::Alpha].size());
  for (const Field field : kTunedDuals)
    all->insert(all->end(), record[field].begin(), record[field].end());
  return all;
}

} // namespace approx::runtime::verify
