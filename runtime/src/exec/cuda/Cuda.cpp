// Runs programs on a GPU. One worker sends a batch, walks the program's launches, and waits once.
#include "exec/Budget.h"
#include "exec/cuda/Card.h"
#include "support/Memory.h"

#include <utility>

namespace approx::runtime {
namespace cuda {
namespace {

/// What a query that makes rows gets at first, beyond its program's least workspace.
constexpr int64_t kFirstRoom = 64 * kMegabyte;
/// Queries in a batch, for each multiprocessor.
constexpr int64_t kQueriesWithRows = 2;
constexpr int64_t kQueriesWithoutRows = 32;
/// A kernel that can share its work out gets about this many blocks for each multiprocessor.
constexpr int64_t kBlocksWanted = 16;
/// CUDA's limit on a grid's y and z.
constexpr int64_t kLongestAxis = 65535;
/// A batch's records on the host take no more than this.
constexpr int64_t kMostRecordBytes = 512 * kMegabyte;

int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
int64_t aligned(int64_t bytes) { return divideUp(bytes, 64) * 64; }

/// The bytes that one query takes in each of the device's arrays.
struct Footprint {
  int64_t workspace, arguments, results, events, outcome;

  Footprint(const Batch &batch, const approx_call &call, int64_t workspace)
      : workspace(aligned(workspace)), arguments(batch.arguments.size * int64_t{sizeof(double)}),
        results(batch.results.size * int64_t{sizeof(double)}),
        events(call.event_capacity * int64_t{sizeof(approx_event)}),
        outcome(sizeof(approx_outcome)) {}

  int64_t total() const { return workspace + arguments + results + events + outcome; }
};

/// An address of the card as a call passes it. The host never follows it.
double *asPointer(Address address) { return std::bit_cast<double *>(address); }

/// Puts the buffer on the card, where it then stays.
void *locate(const Card &card, Buffer &buffer) {
  if (!buffer.onCard) {
    const int64_t bytes = std::ssize(buffer.numbers) * int64_t{sizeof(double)};
    const auto memory = std::make_shared<Memory>(card.allocate(bytes));
    if (memory->size == 0)
      throw machineFailure(
          "the GPU has too little free memory. Free some, or use the device \"cpu\"");
    card.driver.upload(memory->address, buffer.numbers.data(), bytes);
    buffer.onCard = {memory, asPointer(memory->address)};
  }
  return buffer.onCard.get();
}

/// Some of a call's queries, which are on the device together.
class Flight {
public:
  Flight(const Card &card, const LoadedProgram &program, Batch &batch, const approx_call &call,
         const Footprint &each, int64_t first, int64_t queries, Address memory)
      : driver(card.driver), program(program), batch(batch), call(call), each(each), first(first),
        blocksWanted(kBlocksWanted * card.attribute(kMultiprocessors)) {
    const auto take = [&](int64_t bytes) {
      return std::exchange(memory, memory + queries * bytes);
    };
    launch.constants = card.constants();
    launch.workspace = take(each.workspace);
    launch.events = take(each.events);
    launch.outcomes = take(each.outcome);
    arguments = take(each.arguments);
    results = take(each.results);
    launch.buffers = batch.buffersAt(asPointer(arguments), asPointer(results),
                                     [&](Buffer &buffer) { return locate(card, buffer); });
    launch.queries = queries;
    launch.event_capacity = call.event_capacity;
    launch.workspace_size = each.workspace;
  }

  /// False if it was stopped, and then the queries' outcomes are left as they were.
  bool run() {
    driver.upload(arguments, &batch.arguments.numbers[first * batch.arguments.size],
                  launch.queries * each.arguments);
    const bool isWhole = runSteps(program.steps, 0);
    driver.synchronize(nullptr);
    if (isWhole)
      collect();
    return isWhole;
  }

private:
  bool runSteps(std::span<const approx_cuda_step> steps, int depth) {
    for (size_t at = 0; at < steps.size(); at += 1 + steps[at].length)
      if (__atomic_load_n(call.stop, __ATOMIC_RELAXED) != 0 || !runStep(&steps[at], depth))
        return false;
    return true;
  }

  bool runStep(const approx_cuda_step *step, int depth) {
    const auto runHeld = [&](const approx_cuda_step *holder, int within) {
      return runSteps({holder + 1, static_cast<size_t>(holder->length)}, within);
    };
    switch (step->kernel) {
    case APPROX_CUDA_REPEAT:
      for (int64_t &round = launch.rounds[depth] = 0; round < countAt(step->count); ++round)
        if (!runHeld(step, depth + 1))
          return false;
      return true;
    case APPROX_CUDA_ONCE:
      return launch.rounds[step->count] != 0 || runHeld(step, depth);
    case APPROX_CUDA_ROUTINE:
      return true;
    case APPROX_CUDA_CALL:
      return runHeld(step - step->count, depth);
    default:
      start(*step);
      return true;
    }
  }

  int64_t countAt(int64_t argument) const {
    return std::bit_cast<int64_t>(*static_cast<double *>(call.buffers.arguments[argument].data));
  }

  void start(const approx_cuda_step &step) {
    const int64_t z = divideUp(launch.queries, step.queries);
    const int64_t y = step.shares != 0 ? divideUp(blocksWanted, step.blocks * z) : 1;
    launch.table = launch.constants + step.table;
    void *parameter = &launch;
    driver.launch(program.kernels.at(step.kernel), step.blocks, std::min(y, kLongestAxis), z,
                  step.threads, 1, 1, 0, nullptr, &parameter, nullptr);
  }

  void collect() const {
    driver.download(call.outcomes + first, launch.outcomes, launch.queries * each.outcome);
    if (each.results > 0)
      driver.download(&batch.results.numbers[first * batch.results.size], results,
                      launch.queries * each.results);
    for (int64_t query = 0; query < launch.queries; ++query) {
      const approx_outcome &outcome = call.outcomes[first + query];
      if (outcome.progress == APPROX_FINISHED && outcome.events > 0)
        driver.download(call.events + (first + query) * call.event_capacity,
                        launch.events + query * each.events,
                        std::min(outcome.events, call.event_capacity) * sizeof(approx_event));
    }
  }

  const Driver &driver;
  const LoadedProgram &program;
  Batch &batch;
  const approx_call &call;
  const Footprint &each;
  const int64_t first;
  const int64_t blocksWanted;
  Address arguments = 0;
  Address results = 0;
  approx_cuda_launch launch{};
};

class Cuda final : public Device {
public:
  Cuda(Card &card, const approx_module &module, const approx_options &options, const Needs &needs)
      : card(card), multiprocessors(card.attribute(kMultiprocessors)),
        leastOnCpu(leastWorkspace(needs)) {
    const Cleanup entered = card.enter();
    for (const approx_program *program : needs.programs)
      least = std::max(least, card.planOf(*program).least_workspace);
    const int64_t limit = options.memory > 0 ? options.memory : INT64_MAX;
    budget =
        std::min(card.freeMemory() / 10 * 9, limit - module.constants_size - module.packed_size);
    const int64_t onHost = options.memory > 0 ? options.memory : usableMemory();
    if (needs.makesRows)
      room = std::clamp<int64_t>(mostRoom(), 0, std::max(kFirstRoom, 8 * least));
    batch = std::clamp<int64_t>(std::min(kMostRecordBytes, onHost / 4) / recordBytes(needs), 1,
                                multiprocessors *
                                    (needs.makesRows ? kQueriesWithRows : kQueriesWithoutRows));
    // It throws if the host's part does not fit. The host has no workspace, so that share is spare.
    spareOnHost = planBudget(module, options, needs, 1, batch).largestWorkspace;
    // Compiled now, so that a failure comes before any result. The others may never run.
    card.program(*needs.programs.front());
  }

  const char *name() const override { return "cuda"; }
  int workers() const override { return 1; }
  int width() const override { return static_cast<int>(divideUp(multiprocessors, 4)); }
  int64_t batchSize() const override { return batch; }

  // Analyses measure workspaces from `approx_program::least_workspace`, which is the CPU's.
  int64_t workspaceSize(int /*worker*/) const override { return leastOnCpu + room; }

  bool growWorkspace(int /*worker*/) override {
    const int64_t larger = std::min(2 * room + least, mostRoom());
    return larger > std::exchange(room, std::max(room, larger));
  }

  bool admit(int /*worker*/, const approx_program &program) override {
    const int64_t more = card.planOf(program).least_workspace - least;
    if (more > mostRoom())
      return false;
    least += std::max<int64_t>(more, 0);
    return true;
  }

  bool reserve(int /*worker*/, int64_t bytes) override {
    const bool fits = bytes <= spareOnHost;
    spareOnHost -= fits ? bytes : 0;
    return fits;
  }

  void run(int /*worker*/, Batch &queries, const int32_t *stop) override {
    const Cleanup entered = card.enter();
    const LoadedProgram &program = card.program(queries.program);
    approx_call call = queries.call();
    call.stop = stop;
    const int64_t together = makeRoom(queries, call);
    const Footprint each(queries, call, least + room);
    for (int64_t first = 0; first < call.queries; first += together) {
      const int64_t count = std::min(together, call.queries - first);
      if (!Flight(card, program, queries, call, each, first, count, memory.address).run())
        return;
      for (approx_outcome &outcome : std::span(call.outcomes + first, count))
        outcome.workspace +=
            queries.program.least_workspace - card.planOf(queries.program).least_workspace;
    }
  }

private:
  /// Leaves a share of the budget for a query's records.
  int64_t mostRoom() const { return budget / 8 * 7 - least; }

  /// Returns how many queries fit in `memory`. Whenever the card refuses, it asks for half as much.
  int64_t makeRoom(const Batch &queries, const approx_call &call) {
    for (;;) {
      const int64_t records = Footprint(queries, call, least).total();
      if (budget < records)
        throw machineFailure("the GPU has too little free memory, or the memory limit is too "
                             "small: one query needs ",
                             spellBytes(records), ". Free some, or use the device \"cpu\"");
      room = std::min(room, (budget - records) / 64 * 64);
      const int64_t each = Footprint(queries, call, least + room).total();
      const int64_t together = std::min({budget / each, call.queries, kLongestAxis});
      if (memory.size < together * each) {
        memory = {};
        memory = card.allocate(together * each);
      }
      if (memory.size > 0)
        return together;
      const int64_t refused = together * each;
      budget = refused > records ? std::max(refused / 2, records) : 0;
    }
  }

  Card &card;
  const int64_t multiprocessors;
  const int64_t leastOnCpu;
  int64_t least = 0;  ///< Bytes for a query that makes no rows.
  int64_t room = 0;   ///< What each query has beyond that.
  int64_t budget = 0; ///< For all queries on the device.
  int64_t batch = 0;
  int64_t spareOnHost = 0;
  Memory memory;
};

} // namespace
} // namespace cuda

std::unique_ptr<Device> openCuda(approx_verifier &verifier, const approx_options &options,
                                 const Needs &needs) {
  if (!verifier.module.cuda)
    throw machineFailure("this verifier has no CUDA code. Use the device \"cpu\"");
  const std::scoped_lock lock(verifier.kept->cardMutex);
  if (!verifier.kept->card)
    verifier.kept->card = std::make_shared<cuda::Card>(verifier.module);
  return std::make_unique<cuda::Cuda>(*verifier.kept->card, verifier.module, options, needs);
}

} // namespace approx::runtime
