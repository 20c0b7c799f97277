// Runs programs on a GPU: decides how many queries go together, and how much memory each gets.
#include "exec/Budget.h"
#include "exec/cuda/Flight.h"
#include "support/Memory.h"

#include <utility>

namespace approx::runtime {
namespace cuda {
namespace {

using approx_launches::divideUp;

/// What a query that makes rows may have at first, beyond its program's least workspace.
constexpr int64_t kFirstRoom = 64 * kMegabyte;
/// Queries in a batch, for each multiprocessor. Small ones come in greater numbers.
constexpr int64_t kLeastQueries = 2;
constexpr int64_t kMostQueries = 64;
constexpr int64_t kQueriesWithoutRows = 32;
constexpr int64_t kWorkForMultiprocessor = int64_t{1} << 22;
/// Blocks that a multiprocessor holds at once, as their registers allow.
constexpr int64_t kResidentBlocks = 4;
/// More than the least number of queries go together only while their slices take less than this.
constexpr int64_t kAmpleWorkspace = 1024 * kMegabyte;
/// A batch's records on the host take no more than this.
constexpr int64_t kMostRecordBytes = 256 * kMegabyte;

class Cuda final : public Device {
public:
  Cuda(Card &card, const approx_module &module, const approx_options &options, const Needs &needs)
      : card(card), multiprocessors(card.attribute(kMultiprocessors)),
        leastOnCpu(leastWorkspace(needs)) {
    const int64_t onHost = options.memory > 0 ? options.memory : usableMemory();
    const int64_t each = std::clamp(kWorkForMultiprocessor / (needs.programs.front()->work + 1),
                                    kLeastQueries, kMostQueries);
    batch = std::clamp<int64_t>(std::min(kMostRecordBytes, onHost / 8) / recordBytes(needs), 1,
                                multiprocessors * (needs.makesRows ? each : kQueriesWithoutRows));
    while (batch > 1 && options.memory_held + leastMemory(module, needs, batch) > onHost)
      batch /= 2;

    const Cleanup entered = card.enter();
    int64_t least = 0;
    for (const approx_program *program : needs.programs)
      least = std::max(least, card.planOf(*program).least_workspace);
    const int64_t room = needs.makesRows ? std::max(kFirstRoom, 8 * least) : 0;
    const int64_t limit = options.memory > 0 ? options.memory : INT64_MAX;
    const std::shared_ptr<Lane> first = card.takeLane();
    const int64_t budget = std::min((card.freeMemory() + first->bytes()) / 10 * 9,
                                    limit - module.constants_size - module.packed_size);
    // While one worker's batch runs, another prepares and sends the next. The budget throws if the
    // host's part does not fit. The host has no workspace, so that share is spare.
    const bool overlaps =
        needs.mostWorkers > batch && options.threads != 1 && budget >= 4 * (least + room);
    const Budget host = planBudget(module, options, needs, overlaps ? 2 : 1, batch);
    for (int worker = 0; worker < host.workers; ++worker) {
      Share &share = shares.emplace_back(Share{worker == 0 ? first : card.takeLane(), least, 0,
                                               budget / host.workers, host.largestWorkspace});
      share.room = std::clamp<int64_t>(share.mostRoom(), 0, room);
      if (share.lane->bytes() > share.budget)
        share.lane->release();
    }
    if (options.memory > 0)
      card.dropIdleLanes();
  }

  const char *name() const override { return "cuda"; }
  int workers() const override { return static_cast<int>(shares.size()); }
  int width() const override { return static_cast<int>(divideUp(multiprocessors, 4)); }
  int64_t batchSize() const override { return batch; }

  // Analyses measure workspaces from `approx_program::least_workspace`, which is the CPU's.
  int64_t workspaceSize(int worker) const override { return leastOnCpu + shares[worker].room; }

  bool growWorkspace(int worker) override {
    Share &share = shares[worker];
    const int64_t larger = std::min(2 * share.room + share.least, share.mostRoom());
    return larger > std::exchange(share.room, std::max(share.room, larger));
  }

  bool admit(int worker, const approx_program &program) override {
    Share &share = shares[worker];
    const int64_t more = card.planOf(program).least_workspace - share.least;
    if (more > share.mostRoom())
      return false;
    share.least += std::max<int64_t>(more, 0);
    return true;
  }

  bool reserve(int worker, int64_t bytes) override {
    int64_t &spare = shares[worker].spareOnHost;
    const bool fits = bytes <= spare;
    spare -= fits ? bytes : 0;
    return fits;
  }

  void run(int worker, Batch &queries, const int32_t *stop) override {
    const Cleanup entered = card.enter();
    Share &share = shares[worker];
    const approx_program &program = queries.program;
    const int64_t least = card.planOf(program).least_workspace;
    Flight flight(card, *share.lane, queries, stop);
    if (!card.prepare(program, [&] { return flight.isStopped(); }))
      return;
    for (int64_t first = 0; first < queries.size();) {
      const Flight::Seats seats = seat(share, flight, program, first, queries.size() - first);
      const std::span outcomes(queries.call(first).outcomes, seats.queries);
      if (!flight.run(seats))
        return;
      if (const int64_t needed = largestOverflow(outcomes);
          needed > 0 && seats.sliceBytes < aligned(share.least + share.room)) {
        card.learnRoom(program, 2 * (std::max(needed, seats.sliceBytes) - least) + kKilobyte);
        std::ranges::fill(outcomes, approx_outcome{APPROX_STOPPED, 0, 0, 0});
        continue;
      }
      for (approx_outcome &outcome : outcomes)
        outcome.workspace += program.least_workspace - least;
      first += seats.queries;
    }
  }

private:
  /// One worker's part of the card.
  struct Share {
    /// Leaves some of the budget for a query's records.
    int64_t mostRoom() const { return budget / 8 * 7 - least; }

    std::shared_ptr<Lane> lane;
    int64_t least; ///< Bytes for a query that makes no rows.
    int64_t room;  ///< What a query may have beyond that.
    int64_t budget;
    int64_t spareOnHost;
  };

  static int64_t aligned(int64_t bytes) { return divideUp(bytes, 64) * 64; }

  static int64_t largestOverflow(std::span<const approx_outcome> outcomes) {
    int64_t bytes = 0;
    for (const approx_outcome &outcome : outcomes)
      if (outcome.progress == APPROX_WORKSPACE_FULL)
        bytes = std::max({bytes, outcome.workspace, int64_t{1}});
    return bytes;
  }

  /// A slice is as large as the program's queries have needed, and grows unseen by the analysis.
  int64_t sliceFor(const Share &share, const approx_program &program) const {
    const int64_t least = card.planOf(program).least_workspace;
    const int64_t guess = share.room > 0 ? 4 * (least + program.work) : 0;
    return aligned(
        std::min(least + std::max(guess, card.roomOf(program)), share.least + share.room));
  }

  /// Finds memory for as many queries as fit. Whenever the card refuses, it asks for half as much.
  Flight::Seats seat(Share &share, const Flight &flight, const approx_program &program,
                     int64_t first, int64_t queries) {
    const int64_t record = flight.recordBytes();
    const int64_t forOne = flight.sharedBytes() + record + aligned(share.least);
    const bool reuses = flight.reusesSlices();
    for (;;) {
      if (share.budget < forOne)
        throw machineFailure("the GPU has too little free memory, or the memory limit is too "
                             "small: one query needs ",
                             spellBytes(forOne), ". Free some, or use the device \"cpu\"");
      share.room = std::min(share.room, (share.budget - forOne) / 64 * 64);
      const int64_t slice = sliceFor(share, program);
      const int64_t spare = share.budget - flight.sharedBytes();
      const int64_t slices =
          std::min({spare / (slice + record), queries,
                    std::max(kLeastQueries * multiprocessors, kAmpleWorkspace / slice),
                    reuses ? kResidentBlocks * multiprocessors : approx_launches::kLongestAxis});
      const int64_t together =
          reuses ? std::min((spare - slices * slice) / record, queries) : slices;
      const int64_t bytes = flight.sharedBytes() + slices * slice + together * record;
      if (share.lane->reserve(bytes))
        return {first, together, slices, slice};
      share.budget = bytes > forOne ? std::max(bytes / 2, forOne) : 0;
    }
  }

  Card &card;
  const int64_t multiprocessors;
  const int64_t leastOnCpu;
  int64_t batch = 0;
  std::vector<Share> shares;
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
