#include "Drivers/Verify/Frontier.h"

#include <utility>

namespace approx::runtime::verify {
namespace {

/// At most how many zones' worth the cells leave open. A cell that was moved from has no cases.
double openShareOf(const std::vector<Cell> &cells) {
  double share = 0;
  for (const Cell &cell : cells)
    if (cell.step != Step::Attack && !cell.cases.empty())
      share += std::ldexp(1, -cell.depth);
  return share;
}

} // namespace

double Frontier::provedShare() const {
  const double open =
      static_cast<double>(zones - begun) + abandoned + openShareOf(heap) + openShareOf(stack);
  return isProved() ? 1 : std::clamp(1 - open / static_cast<double>(zones), 0.0, stepDown(1));
}

bool Frontier::exchange(Hand &hand) {
  const double leftOpen = openShareOf(hand.cells);
  hand.cells.clear();
  hand.zones = 0;
  std::unique_lock lock(mutex);
  abandoned += leftOpen;
  busy -= std::exchange(hand.isHeld, false);
  for (Cell &cell : hand.followUps)
    push(std::move(cell));
  hand.followUps.clear();
  unsettled -= std::exchange(hand.settled, 0);

  const auto isOver = [&] {
    return closed || unsettled == 0 || supervisor.ending() != APPROX_ENDING_DONE ||
           (available() == 0 && busy == 0);
  };
  changed.wait(lock, [&] { return isOver() || available() > 0; });
  if (isOver()) {
    if (unsettled == 0)
      supervisor.cancel(); // An attack may still be running.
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
  supervisor.cancel();
  changed.notify_all();
}

void Frontier::push(Cell cell) {
  unsettled += cell.step != Step::Attack;
  if (cell.bytes() > room) {
    stack.push_back(std::move(cell));
    return;
  }
  room -= cell.bytes();
  heap.push_back(std::move(cell));
  std::ranges::push_heap(heap, {}, &Cell::priority);
}

void Frontier::deal(Hand &hand) {
  const Device &device = supervisor.device;
  const int64_t size = std::clamp<int64_t>(available() / device.lanes(), 1, device.batchSize());
  if (stack.empty() && begun < zones) {
    hand.firstZone = static_cast<int32_t>(begun);
    hand.zones = static_cast<int32_t>(std::min(size, zones - begun));
    begun += hand.zones;
    return;
  }
  const bool isDeep = !stack.empty();
  std::vector<Cell> &from = isDeep ? stack : heap;
  const auto joins = [&] {
    const Cell &next = isDeep ? stack.back() : heap.front();
    return hand.cells.empty() || (next.step == Step::Bound && hand.cells[0].step == Step::Bound);
  };
  for (; !from.empty() && std::ssize(hand.cells) < size && joins(); from.pop_back()) {
    if (!isDeep) {
      std::ranges::pop_heap(heap, {}, &Cell::priority);
      room += heap.back().bytes();
    }
    hand.cells.push_back(std::move(from.back()));
  }
}

} // namespace approx::runtime::verify
