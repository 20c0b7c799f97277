#include "analyses/segment/Splitter.h"

#include <algorithm>
#include <cmath>

namespace approx::runtime {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

/// Breakpoints are spread unevenly, so parts are planned to fill only this much of a workspace.
constexpr double kFill = 0.9;

/// Handing a shorter part to another thread gains nothing.
constexpr double kLeastSecondsPerPart = 250e-6;

/// Until a segment has been timed, it is taken to cost a few dozen forward passes.
constexpr double kGuessedSecondsPerMultiplyAdd = 3e-9;

/// The work that is left is kept in about this many parts for each worker.
constexpr double kPartsPerWorker = 3;

} // namespace

Splitter::Splitter(const approx_program &program, int workers, bool isSpread)
    : leastWorkspace(program.least_workspace), isSpread(isSpread), workers(isSpread ? 1 : workers),
      secondsPerSegment(static_cast<double>(program.work) * kGuessedSecondsPerMultiplyAdd) {}

double Splitter::room(int64_t workspace) const {
  return static_cast<double>(std::max<int64_t>(workspace - leastWorkspace, 1));
}

// A run that overflowed may not have reached its widest layer, so its figure can be too low.
double Splitter::rowBytes(const approx_outcome &outcome, int64_t workspace) const {
  const auto reported = static_cast<double>(outcome.workspace - leastWorkspace);
  return std::max(reported, outcome.progress == APPROX_WORKSPACE_FULL ? room(workspace) : 0);
}

int64_t Splitter::firstParts(int64_t queriesLeft, int64_t workspace) const {
  const double toFit = std::ceil(bytesPerSegment.load(kRelaxed) / (kFill * room(workspace)));
  const double toShare = std::min(
      std::ceil(kPartsPerWorker * static_cast<double>(workers) / static_cast<double>(queriesLeft)),
      secondsPerSegment.load(kRelaxed) / kLeastSecondsPerPart);
  return static_cast<int64_t>(std::clamp(std::max(toFit, workers > 1 ? toShare : 1), 1.0, 512.0));
}

int64_t Splitter::partsAfterOverflow(const approx_outcome &outcome, int64_t workspace) const {
  const double parts = std::ceil(rowBytes(outcome, workspace) / (kFill * room(workspace)));
  return static_cast<int64_t>(std::clamp(parts, 2.0, 64.0));
}

double Splitter::longestAfter(double before, Span stretch, const approx_outcome &outcome,
                              int64_t workspace) const {
  constexpr double kFastestGrowth = 1.5;
  const double spare = kFill * kFill * room(workspace) / rowBytes(outcome, workspace);
  if (isSpread && outcome.progress == APPROX_WORKSPACE_FULL)
    return std::min(before, length(stretch) * spare * kFill);
  return outcome.progress == APPROX_FINISHED
             ? std::max(before, length(stretch) * std::min(spare, kFastestGrowth))
             : before;
}

// An overflow usually shows in an early layer, and so costs less than a needless part's forward
// pass. The estimate therefore falls quickly and rises slowly.
void Splitter::learnSize(Span stretch, const approx_outcome &outcome, int64_t workspace) {
  const double seen = rowBytes(outcome, workspace) / length(stretch);
  const double before = bytesPerSegment.load(kRelaxed);
  const double weight = before == 0 ? 1 : length(stretch) * (seen < before ? 1 : 0.125);
  bytesPerSegment.store(before + (seen - before) * weight, kRelaxed);
}

void Splitter::learnTime(double covered, double seconds) {
  const double weight = std::min(covered, 1.0) / 2;
  const double before = secondsPerSegment.load(kRelaxed);
  secondsPerSegment.store(before + (seconds / covered - before) * weight, kRelaxed);
}

} // namespace approx::runtime
