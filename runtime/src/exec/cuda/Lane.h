// One worker's stream on a card, with its memory and the graphs that it has recorded.
#pragma once

#include "approx/launches.h"
#include "exec/cuda/Card.h"

#include <unordered_map>

namespace approx::runtime::cuda {

/// All but the destructor need the card's context.
class Lane {
public:
  explicit Lane(const Card &card);

  /// Makes `memory` at least this large, and loses what it held. False if the card refuses.
  bool reserve(int64_t size);
  void release() { memory = {}; }
  Address address() const { return memory.address; }
  int64_t bytes() const { return memory.size; }

  /// Host memory to which the card copies by itself. Asking for more loses what it held.
  char *pinned(int64_t size);
  int64_t pinnedBytes() const { return pinnedSize; }

  /// Launches wait here until `submit`.
  void add(const approx_launches::Launch &launch);
  /// Whether they are so many that a stop should not have to wait for more.
  bool isFull() const;
  /// Queues them. From the second time that the same ones come, that is one graph.
  void submit();
  void discard();

  void wait() const { card.driver.synchronize(stream); }

  Handle stream = nullptr;
  int64_t eventsExpected = 256; ///< The most that one query will probably report.

private:
  struct Graph {
    Handle instance = nullptr;
    Cleanup owner;
  };

  void forEachPending(const std::function<void(const KernelNode &)> &visit) const;
  Graph record() const;

  const Card &card;
  Cleanup streamOwner;
  Memory memory;
  Cleanup pinnedOwner;
  void *pinnedMemory = nullptr;
  int64_t pinnedSize = 0;
  /// For each launch a `Header`, and what it uses of its parameter. So equal text is an equal
  /// graph.
  std::string pending;
  int64_t pendingLaunches = 0;
  int64_t pendingSteps = 0;
  std::unordered_map<std::string, Graph> graphs;
};

} // namespace approx::runtime::cuda
