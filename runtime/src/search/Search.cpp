#include "search/Search.h"

namespace approx::runtime::verify {

void Search::offer(Witness found) {
  // One that only just holds might fail in another engine, so a short search for more follows.
  constexpr int64_t kShorter = 64;
  const std::scoped_lock lock(mutex);
  if (found.comfort <= comfort)
    return;
  comfort = found.comfort;
  witness = std::move(found);
  limitSplits(kShorter);
  if (comfort >= 1)
    frontier.close();
}

void Search::noteTry(double margin, std::span<const double> point) {
  if (!(margin > nearestMargin))
    return;
  const std::scoped_lock lock(mutex);
  if (margin > nearestMargin) {
    nearestMargin = margin;
    nearest.assign(point.begin(), point.end());
  }
}

void Search::noteRoom(double share) {
  for (double least = leastRoom; share < least && !leastRoom.compare_exchange_weak(least, share);) {
  }
}

void Search::giveUpProof(approx_ending why) {
  if (reason != APPROX_ENDING_DONE)
    return;
  const std::scoped_lock lock(mutex);
  reason = why;
  limitSplits(1);
}

void Search::limitSplits(int64_t divisor) {
  // About ten seconds of one core, or less for a tiny network.
  constexpr int64_t kWork = int64_t{1} << 32;
  constexpr int64_t kLeastWorkOfBox = 1 << 14;
  const int64_t work =
      std::max(kLeastWorkOfBox, programOf(setting.plan.verifier, ProgramId::Eval).work());
  mostBoxes = std::min(mostBoxes.load(), boxes + kWork / work / divisor);
}

} // namespace approx::runtime::verify
