#include "exec/cuda/Lane.h"

#include <cstring>

namespace approx::runtime::cuda {
namespace {

constexpr int64_t kMostSteps = 512;
constexpr size_t kMostGraphs = 64;
/// Fewer are launched as quickly as a graph is.
constexpr int64_t kLeastForGraph = 3;

struct Header {
  int64_t kernel;
  uint32_t grid[3], threads;
  size_t parameterBytes;
};

static_assert(std::has_unique_object_representations_v<Header> &&
              std::has_unique_object_representations_v<approx_cuda_phases>);

} // namespace

// Without flags, its work follows whatever was copied on the default stream.
Lane::Lane(const Card &card) : card(card) {
  card.driver.createStream(&stream, 0);
  streamOwner = card.inContext([this] { this->card.driver.destroyStream.attempt(stream); });
}

bool Lane::reserve(int64_t size) {
  if (memory.size < size) {
    release();
    memory = card.allocate(size);
  }
  return memory.size > 0;
}

char *Lane::pinned(int64_t size) {
  if (pinnedSize < size) {
    pinnedOwner.reset();
    pinnedSize = 0;
    card.driver.allocatePinned(&pinnedMemory, size);
    pinnedOwner = card.inContext(
        [&driver = card.driver, held = pinnedMemory] { driver.freePinned.attempt(held); });
    pinnedSize = size;
  }
  return static_cast<char *>(pinnedMemory);
}

void Lane::add(const approx_launches::Launch &launch) {
  const int64_t phases = launch.parameter->count;
  const Header header{launch.kernel,
                      {launch.grid[0], launch.grid[1], launch.grid[2]},
                      launch.threads,
                      offsetof(approx_cuda_phases, list) + phases * sizeof(approx_cuda_phase)};
  pending.append(reinterpret_cast<const char *>(&header), sizeof header);
  pending.append(reinterpret_cast<const char *>(launch.parameter), header.parameterBytes);
  ++pendingLaunches;
  pendingSteps += std::max<int64_t>(phases, 1);
}

bool Lane::isFull() const { return pendingSteps >= kMostSteps; }

void Lane::forEachPending(const std::function<void(const KernelNode &)> &visit) const {
  approx_cuda_phases parameter{};
  void *address = &parameter;
  Header header{};
  for (size_t at = 0; at < pending.size(); at += sizeof header + header.parameterBytes) {
    std::memcpy(&header, &pending[at], sizeof header);
    std::memcpy(&parameter, &pending[at + sizeof header], header.parameterBytes);
    visit({card.kernel(header.kernel),
           {header.grid[0], header.grid[1], header.grid[2]},
           {header.threads, 1, 1},
           0,
           &address,
           nullptr});
  }
}

Lane::Graph Lane::record() const {
  const Driver &driver = card.driver;
  Handle graph = nullptr;
  driver.createGraph(&graph, 0);
  const Cleanup draft = card.inContext([&driver, graph] { driver.destroyGraph.attempt(graph); });
  Handle last = nullptr;
  forEachPending([&](const KernelNode &node) {
    Handle before = last;
    driver.addKernel(&last, graph, before ? &before : nullptr, before ? 1 : 0, &node);
  });
  Handle instance = nullptr;
  driver.instantiate(&instance, graph, 0);
  return {instance,
          card.inContext([&driver, instance] { driver.destroyInstance.attempt(instance); })};
}

void Lane::submit() {
  if (graphs.size() >= kMostGraphs && !graphs.contains(pending))
    graphs.clear();
  if (pendingLaunches < kLeastForGraph || graphs.try_emplace(pending).second) {
    forEachPending([&](const KernelNode &node) {
      card.driver.launch(node.function, node.grid[0], node.grid[1], node.grid[2], node.block[0], 1,
                         1, 0, stream, node.parameters, nullptr);
    });
  } else {
    Graph &graph = graphs.at(pending);
    if (!graph.instance)
      graph = record();
    card.driver.launchGraph(graph.instance, stream);
  }
  discard();
}

void Lane::discard() {
  pending.clear();
  pendingLaunches = pendingSteps = 0;
}

} // namespace approx::runtime::cuda
