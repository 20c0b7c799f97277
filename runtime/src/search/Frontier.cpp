#include "search/Frontier.h"

#include <utility>

namespace approx::runtime::verify {
namespace {

Frontier::Progress progressOf(const std::vector<Subproblem> &subproblems, int64_t regions = 0) {
  Frontier::Progress sum{regions, static_cast<double>(regions), regions > 0 ? HUGE_VAL : -HUGE_VAL};
  for (const Subproblem &subproblem : subproblems)
    sum.add(subproblem);
  return sum;
}

} // namespace

void Frontier::Progress::add(const Subproblem &subproblem) {
  if (!subproblem.isCopy() && subproblem.isOpen())
    add(Progress{1, std::ldexp(subproblem.share, -subproblem.depth), subproblem.excess});
}

void Frontier::Progress::add(const Progress &other) {
  open += other.open;
  share += other.share;
  worst = std::max(worst, other.worst);
}

Frontier::Progress Frontier::progress() const {
  const std::scoped_lock lock(mutex);
  Progress sum = progressOf({}, regions - begun);
  for (const std::vector<Entry> *entries : {&heap, &stack})
    for (const Entry &entry : *entries)
      sum.add(*entry.subproblem);
  sum.add(abandoned);
  for (const auto &[hand, inHand] : held)
    sum.add(inHand);
  return sum;
}

bool Frontier::exchange(Hand &hand) {
  const Progress leftOpen = progressOf(hand.subproblems);
  hand.subproblems.clear();
  hand.regions = 0;
  std::vector<Entry> entries;
  entries.reserve(hand.followUps.size());
  for (Subproblem &subproblem : hand.followUps)
    entries.push_back({subproblem.priority, subproblem.bytes(),
                       std::make_unique<Subproblem>(std::move(subproblem))});
  hand.followUps.clear();
  std::unique_lock lock(mutex);
  abandoned.add(leftOpen);
  held.erase(&hand);
  for (Entry &entry : entries)
    push(std::move(entry));
  unsettled -= std::exchange(hand.settled, 0);

  const auto isOver = [&] {
    return closed || unsettled == 0 || executor.status() != APPROX_ENDING_DONE ||
           (available() == 0 && held.empty());
  };
  changed.wait(lock, [&] { return isOver() || available() > 0; });
  if (isOver()) {
    if (unsettled == 0)
      executor.cancel(); // An attack may still be running.
    changed.notify_all();
    return false;
  }
  deal(hand);
  held[&hand] = progressOf(hand.subproblems, hand.regions);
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

void Frontier::push(Entry entry) {
  unsettled += !entry.subproblem->isCopy();
  if (entry.subproblem->step == Step::Stalled)
    return abandoned.add(*entry.subproblem);
  if (entry.bytes > room) {
    stack.push_back(std::move(entry));
    return;
  }
  room -= entry.bytes;
  heap.push_back(std::move(entry));
  std::ranges::push_heap(heap, {}, &Entry::priority);
}

void Frontier::deal(Hand &hand) {
  const Device &device = executor.device();
  const int64_t share = std::max<int64_t>(available() / device.workers(), 1);
  const int64_t size = std::min(share, device.batchSize());
  if (stack.empty() && begun < regions) {
    hand.firstRegion = static_cast<int32_t>(begun);
    hand.regions = static_cast<int32_t>(std::min(size, regions - begun));
    begun += hand.regions;
    return;
  }
  const bool isDeep = !stack.empty();
  std::vector<Entry> &from = isDeep ? stack : heap;
  const auto joins = [&] {
    const Subproblem &next = *(isDeep ? stack.back() : heap.front()).subproblem;
    if (hand.subproblems.empty())
      return true;
    const Subproblem &first = hand.subproblems.front();
    return next.step == first.step && !next.isCopy() && next.step != Step::Refine &&
           next.node.root == first.node.root &&
           std::ssize(hand.subproblems) <
               (first.node.root ? std::min(share, hand.mostNodes) : size);
  };
  for (; !from.empty() && joins(); from.pop_back()) {
    if (!isDeep) {
      std::ranges::pop_heap(heap, {}, &Entry::priority);
      room += heap.back().bytes;
    }
    hand.subproblems.push_back(std::move(*from.back().subproblem));
  }
}

} // namespace approx::runtime::verify
