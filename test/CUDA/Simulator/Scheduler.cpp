// Runs a block's threads as fibers. Each runs until it has to wait, and the order of warps, lanes
// and blocks keeps changing, so code that lacks a barrier reads what is stale or not yet there.
#include "Simulator.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

namespace approx::simulator {
namespace {

namespace context = boost::context;

constexpr unsigned kWarp = 32;
constexpr unsigned kMostThreads = 1024;
constexpr size_t kStackBytes = size_t{256} * 1024;

struct Thread {
  enum class State { Ready, AtBarrier, AtExchange, Done };

  context::fiber fiber;
  State state = State::Done;
  unsigned mask = 0; ///< Of the exchange that it is at.
  unsigned long long offer = 0;
};

using State = Thread::State;

class Scheduler {
public:
  static Scheduler &instance() {
    static auto &scheduler = *new Scheduler; // Its fibers never end.
    return scheduler;
  }

  void run(const Exports &module, Kernel function, const approx_cuda_phases &parameter, Index grid,
           unsigned count) {
    *module.machine = &machine;
    std::fill(module.sharedBegin, module.sharedEnd, '\xff');
    races::watch(module.sharedBegin, module.sharedEnd - module.sharedBegin, true);
    races::beginLaunch();
    kernel = function;
    launch = parameter;
    machine.gridSize = grid;
    machine.blockSize = {count, 1, 1};
    std::vector<unsigned> blocks(size_t{grid.x} * grid.y * grid.z);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::ranges::shuffle(blocks, random);
    for (const unsigned block : blocks) {
      machine.block = {block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y};
      runBlock(count);
    }
  }

private:
  void runBlock(unsigned count) {
    races::beginBlock();
    const unsigned warps = (count + kWarp - 1) / kWarp;
    for (unsigned index = 0; index < count; ++index)
      threads[index].state = State::Ready;
    for (;;) {
      waiting = 0;
      outcome = std::exchange(votes, false);
      const unsigned firstWarp = random() % warps;
      for (unsigned turn = 0; turn < warps; ++turn) {
        const unsigned first = (firstWarp + turn) % warps * kWarp;
        runWarp(first, std::min(kWarp, count - first));
      }
      if (waiting == 0)
        return;
      if (waiting != count)
        fail("only some of a block's threads reach a barrier");
      races::passBarrier();
      for (unsigned index = 0; index < count; ++index)
        threads[index].state = State::Ready;
    }
  }

  /// Until all of its threads are done or at a barrier.
  void runWarp(unsigned first, unsigned lanes) {
    const bool isBackwards = random() % 2 != 0;
    for (bool ran = true; std::exchange(ran, false);)
      for (unsigned turn = 0; turn < lanes; ++turn) {
        const unsigned index = first + (isBackwards ? lanes - 1 - turn : turn);
        if (threads[index].state == State::Ready) {
          resume(index);
          ran = true;
        }
      }
    if (exchanging != 0)
      fail("a lane waits in a shuffle or a vote for lanes that never come");
  }

  void resume(unsigned index) {
    Thread &thread = threads[index];
    if (!thread.fiber)
      thread.fiber = {std::allocator_arg, context::protected_fixedsize_stack(kStackBytes),
                      [this](context::fiber &&from) -> context::fiber {
                        scheduler = std::move(from);
                        for (;;) {
                          kernel(launch);
                          pause(State::Done);
                        }
                      }};
    machine.thread.x = index;
    thread.fiber = std::move(thread.fiber).resume();
  }

  void pause(State state) {
    threads[machine.thread.x].state = state;
    context::fiber from = std::move(scheduler).resume();
    scheduler = std::move(from);
  }

  bool barrier(bool vote, int line) {
    if (line == skippedLine)
      return vote;
    if (waiting++ > 0 && line != barrierLine)
      fail("a block's threads wait at different barriers");
    barrierLine = line;
    votes |= vote;
    pause(State::AtBarrier);
    return outcome;
  }

  const unsigned long long *exchange(unsigned mask, unsigned long long offer) {
    const unsigned lane = machine.thread.x % kWarp;
    Thread *warp = &threads[machine.thread.x - lane];
    if ((mask >> lane & 1) == 0)
      fail("a lane is not in its own mask");
    warp[lane].mask = mask;
    warp[lane].offer = offer;
    exchanging |= 1U << lane;
    if ((exchanging & mask) != mask) {
      pause(State::AtExchange);
      return offers.data();
    }
    // The last to come. `offers` stays as it is until all of these lanes have come again.
    exchanging &= ~mask;
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
      Thread &peer = warp[std::countr_zero(rest)];
      if (peer.mask != mask)
        fail("lanes meet with different masks");
      offers[std::countr_zero(rest)] = peer.offer;
      peer.state = State::Ready;
    }
    return offers.data();
  }

  Machine machine{
      .thread = {},
      .block = {},
      .blockSize = {},
      .gridSize = {},
      .barrier = [](bool vote, int line) { return instance().barrier(vote, line); },
      .exchange = [](unsigned mask,
                     unsigned long long offer) { return instance().exchange(mask, offer); },
      .fail = fail,
      .access =
          [](const void *address, unsigned long bytes, Access kind) {
            races::access(instance().machine.thread.x, address, bytes, kind);
          }};
  /// Runs the code as if the barrier on this line of its source were not there.
  const long long skippedLine = setting("SKIP_BARRIER", 0);
  std::minstd_rand random{static_cast<unsigned>(setting("SEED", 1))};
  std::array<Thread, kMostThreads> threads;
  context::fiber scheduler;
  Kernel kernel = nullptr;
  approx_cuda_phases launch{};

  unsigned waiting = 0; ///< Threads at the barrier.
  int barrierLine = 0;
  bool votes = false;   ///< At the barrier that threads are coming to.
  bool outcome = false; ///< Of the one that they are leaving.

  unsigned exchanging = 0; ///< The running warp's lanes that wait for others.
  std::array<unsigned long long, kWarp> offers{};
};

} // namespace

void fail(const char *reason) {
  fprintf(stderr, "CUDA simulator: %s\n", reason);
  _Exit(70);
}

void trace(std::string_view event, long long amount, std::string_view detail) {
  static const char *const path = getenv("APPROX_SIMULATOR_TRACE");
  static std::ofstream file(path ? path : "", std::ios::app);
  file << event << ' ' << amount << ' ' << detail << '\n' << std::flush;
}

void runGrid(const Exports &module, Kernel kernel, const approx_cuda_phases &launch, Index grid,
             unsigned threads) {
  Scheduler::instance().run(module, kernel, launch, grid, threads);
}

} // namespace approx::simulator
