#include "search/Frontier.h"

#include <utility>

namespace approx::runtime::verify {
namespace {

/// At most how many input regions' worth the subproblems leave open. A subproblem that was moved
/// from has no cases.
double openShareOf(const std::vector<Subproblem> &subproblems) {
  double share = 0;
  for (const Subproblem &subproblem : subproblems)
    if (subproblem.step != Step::Attack && !subproblem.cases.empty())
      share += std::ldexp(1, -subproblem.depth);
  return share;
}

} // namespace

double Frontier::provedShare() const {
  const double open =
      static_cast<double>(regions - begun) + abandoned + openShareOf(heap) + openShareOf(stack);
  return isProved() ? 1 : std::clamp(1 - open / static_cast<double>(regions), 0.0, stepDown(1));
}

bool Frontier::exchange(Hand &hand) {
  const double leftOpen = openShareOf(hand.subproblems);
  hand.subproblems.clear();
  hand.regions = 0;
  std::unique_lock lock(mutex);
  abandoned += leftOpen;
  busy -= std::exchange(hand.isHeld, false);
  for (Subproblem &subproblem : hand.followUps)
    push(std::move(subproblem));
  hand.followUps.clear();
  unsettled -= std::exchange(hand.settled, 0);

  const auto isOver = [&] {
    return closed || unsettled == 0 || executor.status() != APPROX_ENDING_DONE ||
           (available() == 0 && busy == 0);
  };
  changed.wait(lock, [&] { return isOver() || available() > 0; });
  if (isOver()) {
    if (unsettled == 0)
      executor.cancel(); // An attack may still be running.
    changed.notify_all();
    return false;
  }
  deal(hand);
  hand.isHeld = true;
  ++busy;
  if (available() > 0)
    changed.notify_all();
  return true;
}

void Frontier::close() {
  const std::scoped_lock lock(mutex);
  closed = true;
  executor.cancel();
  changed.notify_all();
}

void Frontier::push(Subproblem subproblem) {
  unsettled += subproblem.step != Step::Attack;
  if (subproblem.bytes() > room) {
    stack.push_back(std::move(subproblem));
    return;
  }
  room -= subproblem.bytes();
  heap.push_back(std::move(subproblem));
  std::ranges::push_heap(heap, {}, &Subproblem::priority);
}

void Frontier::deal(Hand &hand) {
  const Device &device = executor.device();
  const int64_t size = std::clamp<int64_t>(available() / device.workers(), 1, device.batchSize());
  if (stack.empty() && begun < regions) {
    hand.firstRegion = static_cast<int32_t>(begun);
    hand.regions = static_cast<int32_t>(std::min(size, regions - begun));
    begun += hand.regions;
    return;
  }
  const bool isDeep = !stack.empty();
  std::vector<Subproblem> &from = isDeep ? stack : heap;
  const auto joins = [&] {
    const Subproblem &next = isDeep ? stack.back() : heap.front();
    return hand.subproblems.empty() ||
           (next.step == Step::Bound && hand.subproblems[0].step == Step::Bound);
  };
  for (; !from.empty() && std::ssize(hand.subproblems) < size && joins(); from.pop_back()) {
    if (!isDeep) {
      std::ranges::pop_heap(heap, {}, &Subproblem::priority);
      room += heap.back().bytes();
    }
    hand.subproblems.push_back(std::move(from.back()));
  }
}

} // namespace approx::runtime::verify
