// Runs programs on the calling thread: one worker is one thread and one workspace. Where large
// queries are fewer than threads, the idle ones help.
#include "exec/Budget.h"
#include "exec/Policy.h"
#include "exec/Team.h"
#include "support/Memory.h"

#include <sched.h>
#include <thread>

namespace approx::runtime {
namespace {

/// In small pages. The kernel frees huge ones many times faster.
constexpr int64_t kSlowToFree = 256 * kMegabyte;

int usableProcessors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

/// Enough queries to hide the cost of fetching them, and so few that threads finish together.
int64_t batchSizeFor(const Needs &needs) {
  constexpr int64_t kWorkPerBatch = 1 << 17;
  const approx_program &program = *needs.programs.front();
  const int64_t work = program.work + numbersIn(argumentsOf(program)) + needs.extraArguments;
  const int64_t most = needs.makesRows ? 32 : 240; // `work` leaves out the rows.
  const int64_t size = std::clamp<int64_t>(kWorkPerBatch / std::max<int64_t>(1, work), 1, most);
  const int64_t multiple = std::max<int64_t>(1, program.batch);
  return (size + multiple - 1) / multiple * multiple;
}

/// A smaller query is over before a helper has started.
int64_t mostInTeam(const Needs &needs) {
  constexpr int64_t kWorkPerHelper = 750'000;
  constexpr int64_t kLargestTeam = 16;
  return needs.hasParts
             ? std::clamp<int64_t>(needs.programs.front()->work / kWorkPerHelper, 1, kLargestTeam)
             : 1;
}

int threadsFor(const approx_options &options, const Needs &needs) {
  if (options.threads > 0)
    return options.threads;
  const double work =
      static_cast<double>(needs.programs.front()->work) * (needs.makesRows ? kTypicalRows : 1);
  return needs.mostWorkers <= 1 && work < APPROX_LEAST_SPREAD ? 1 : usableProcessors();
}

class Cpu final : public Device {
public:
  Cpu(approx_verifier &verifier, const approx_options &options, const Needs &needs)
      : verifier(verifier), batch(batchSizeFor(needs)), least(leastWorkspace(needs)),
        hugePages(least > 512 * kKilobyte), hasDefaultLimit(options.memory == 0),
        counted(needs.programs), threads(threadsFor(options, needs)), cores(threads) {
    budget = planBudget(verifier.module, options, needs,
                        std::clamp<int64_t>(needs.mostWorkers, 1, threads), batch);
    largest.assign(budget.workers, budget.largestWorkspace);
    team = std::min({mostInTeam(needs), int64_t{threads}, membersThatFit(0, budget.workspace)});
    // Further helpers run only while other workers are idle, and reserve their workspaces then.
    const int64_t ready = std::min<int64_t>(team, threads / budget.workers);
    const bool keepsOthers = budget.workers * team == 1 && hasDefaultLimit;
    workspaces = verifier.kept->workspaces.take(static_cast<int>(budget.workers * ready),
                                                budget.workspace, hugePages, keepsOthers);
    workspaces.resize(budget.workers * team);
    for (int64_t i = budget.workers * ready - 1; i > 0; --i)
      std::swap(workspaces[i / ready * team + i % ready], workspaces[i]);
  }

  ~Cpu() override { verifier.kept->workspaces.giveBack(workspaces, budget.workspace); }

  const char *name() const override { return "cpu"; }
  int workers() const override { return budget.workers; }
  int64_t leastParts() const override { return team == 1 ? 1 : 2 * team; }
  int64_t batchSize() const override { return batch; }
  int64_t workspaceSize(int worker) const override { return sizeOf(workspaces[worker * team]); }

  void run(int worker, Batch &queries, const int32_t *stop) override {
    cores.take();
    const std::unique_ptr<Cores, decltype([](Cores *held) { held->giveBack(1); })> own(&cores);
    const auto callFrom = [&](int64_t first) {
      approx_call call = queries.call(first);
      call.constants = verifier.module.constants;
      call.packed = verifier.kept->packed.readyFor(queries.program);
      call.workspace = workspaces[worker * team].get();
      call.workspace_size = workspaceSize(worker);
      call.stop = stop;
      call.spread = threads > 1 ? Cores::spread : nullptr;
      call.spread_context = &cores;
      return call;
    };
    const std::span<Pages> members = workspacesOf(worker, workspaceSize(worker));
    if (members.size() == 1 || queries.program.batch > 1) { // Such a program has no rows to share.
      const approx_call call = callFrom(0);
      return queries.program.run(&call);
    }
    for (int64_t query = 0; query < queries.size(); ++query) {
      approx_call call = callFrom(query);
      call.queries = 1;
      runAsTeam(queries.program, call, members.subspan(1), cores);
    }
  }

  bool growWorkspace(int worker) override {
    const int64_t size = std::min(2 * workspaceSize(worker), largest[worker]);
    if (size <= workspaceSize(worker))
      return false;
    // Others may have taken memory since the budget was made.
    if (hasDefaultLimit && size - workspaceSize(worker) > measureUsableMemory())
      return false;
    resize(worker, size);
    return true;
  }

  bool admit(int worker, const approx_program &program) override {
    if (!payForTables(worker, program))
      return false;
    while (workspaceSize(worker) < program.least_workspace)
      if (!growWorkspace(worker))
        return false;
    return true;
  }

  bool reserve(int worker, int64_t bytes) override { return giveUp(worker, bytes, least); }

private:
  void resize(int worker, int64_t size) {
    // Old and new together could pass a cap on address space.
    for (Pages &workspace : std::span(workspaces).subspan(worker * team, team))
      workspace.reset();
    workspaces[worker * team] = reservePages(size, hugePages || size > kSlowToFree);
  }

  /// The first worker that wants more tables packed gives up that much of its memory.
  bool payForTables(int worker, const approx_program &program) {
    const std::scoped_lock lock(countedMutex);
    if (std::ranges::find(counted, &program) != counted.end())
      return true;
    const int64_t before = packedBytes(verifier.module, counted);
    counted.push_back(&program);
    const bool fits = giveUp(worker, packedBytes(verifier.module, counted) - before,
                             std::max(least, program.least_workspace));
    if (!fits)
      counted.pop_back();
    return fits;
  }

  /// Takes bytes from what a worker's workspace may have, unless that leaves less than `kept`.
  bool giveUp(int worker, int64_t bytes, int64_t kept) {
    const int64_t left = largest[worker] - bytes;
    if (left < kept)
      return false;
    const int64_t size = workspaceSize(worker);
    const size_t members = workspacesOf(worker, size).size();
    largest[worker] = left;
    if (size > left || workspacesOf(worker, size).size() < members)
      resize(worker, std::min(size, left));
    return true;
  }

  /// Helpers get only memory that their worker has no use for. Each also takes a stack, and copies
  /// of the planes that they merge.
  int64_t membersThatFit(int worker, int64_t workspace) const {
    return 1 + (largest[worker] - workspace) / (workspace + least + kMegabyte);
  }

  std::span<Pages> workspacesOf(int worker, int64_t size) {
    return std::span(workspaces)
        .subspan(worker * team, std::min(team, membersThatFit(worker, size)));
  }

  approx_verifier &verifier;
  int64_t batch;
  int64_t least;
  bool hugePages;
  bool hasDefaultLimit;
  std::mutex countedMutex;
  std::vector<const approx_program *> counted; ///< Those whose tables the budget has room for.
  const int threads;
  Cores cores;
  Budget budget{};
  std::vector<int64_t> largest; ///< What each worker's workspace may grow to.
  int64_t team = 1;             ///< The most threads that share one query's rounds.
  std::vector<Pages> workspaces;
};

} // namespace

std::unique_ptr<Device> openCpu(approx_verifier &verifier, const approx_options &options,
                                const Needs &needs) {
  return std::make_unique<Cpu>(verifier, options, needs);
}

} // namespace approx::runtime
