#include "exec/Team.h"

#include "exec/Fields.h"

#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace approx::runtime {
namespace {

/// Calls `visit(plane, offset, size)` for each, with its offset if they were laid end to end.
template <typename Visit>
void forEachPlane(const approx_rounds &rounds, const Visit &visit) {
  size_t offset = 0;
  for (int64_t i = 0; i < rounds.plane_count; ++i) {
    const auto size = static_cast<size_t>(rounds.planes[2 * i + 1]);
    visit(static_cast<char *>(rounds.workspace) + rounds.planes[2 * i], offset, size);
    offset += size;
  }
}

/// One repeat. Every member reaches it with the same planes, and leaves it with the same again.
struct Stage {
  explicit Stage(const approx_rounds &rounds) {
    forEachPlane(rounds, [&](const char *plane, size_t, size_t size) {
      before.insert(before.end(), plane, plane + size);
    });
    after = before;
  }

  /// Takes whole numbers, so that each is one that some member has computed.
  void takeChanges(const approx_rounds &rounds) {
    const auto number = static_cast<size_t>(rounds.number_size);
    forEachPlane(rounds, [&](const char *plane, size_t offset, size_t size) {
      for (size_t at = 0; at < size; at += number)
        if (std::memcmp(plane + at, &before[offset + at], number) != 0)
          std::memcpy(&after[offset + at], plane + at, number);
    });
  }

  std::vector<char> before;
  std::vector<char> after;
  // The first round is kept for the leader, whose results are the ones that count.
  int64_t begun = 1; ///< Rounds.
  int working = 1;   ///< Members whose changes are yet to be taken.
  int64_t progress = APPROX_FINISHED;
};

class Team {
public:
  Team(const approx_program &program, const approx_call &call, std::span<Pages> workspaces,
       Cores &cores)
      : program(program), call(call), workspaces(workspaces), cores(cores) {}

  void lead() {
    run(call, true);
    const std::scoped_lock lock(mutex);
    isOver = true;
    changed.notify_all();
  }

private:
  struct Member {
    Team &team;
    bool leads;
    size_t stage = 0; ///< The next that it will reach.

    static void share(void *context, const approx_rounds *rounds) noexcept {
      auto &member = *static_cast<Member *>(context);
      if (*rounds->progress == APPROX_FINISHED)
        member.team.takePart(member, *rounds);
    }
  };

  void run(approx_call own, bool leads) {
    Member member{*this, leads};
    own.share = Member::share;
    own.share_context = &member;
    program.run(&own);
  }

  /// A helper that comes late finds the rounds done, and only copies what they gave.
  void takePart(Member &member, const approx_rounds &rounds) {
    std::unique_lock lock(mutex);
    if (member.stage == stages.size() && !addStage(rounds)) {
      *rounds.progress = APPROX_WORKSPACE_FULL;
      return;
    }
    Stage &stage = stages[member.stage++];
    const auto runRound = [&](int64_t round) {
      *rounds.round = round;
      lock.unlock();
      rounds.run(rounds.workspace, rounds.steps);
      lock.lock();
      stage.progress = std::max(stage.progress, *rounds.progress);
    };
    const auto hasRounds = [&] {
      return stage.begun < rounds.count && stage.progress == APPROX_FINISHED && !isOver;
    };
    if (member.leads || hasRounds()) {
      if (member.leads)
        runRound(0);
      else
        ++stage.working;
      while (hasRounds())
        runRound(stage.begun++);
      stage.takeChanges(rounds);
      --stage.working;
      changed.notify_all();
    }
    changed.wait(lock, [&] { return stage.working == 0 || isOver; });
    *rounds.progress = isOver ? APPROX_STOPPED : stage.progress;
    if (*rounds.progress != APPROX_FINISHED)
      return;
    lock.unlock();
    forEachPlane(rounds, [&](char *plane, size_t offset, size_t size) {
      std::memcpy(plane, &stage.after[offset], size);
    });
  }

  /// No exception may pass through the program.
  bool addStage(const approx_rounds &rounds) {
    try {
      stages.emplace_back(rounds);
    } catch (const std::bad_alloc &) {
      return false;
    }
    startHelpers();
    return true;
  }

  void startHelpers() {
    while (!isOver && helpers.size() < workspaces.size() && cores.borrow(1) > 0)
      try {
        Pages &workspace = workspaces[helpers.size()];
        if (!workspace)
          workspace = reservePages(call.workspace_size, true);
        helpers.emplace_back([this, &workspace, own = call,
                              results = std::vector<double>(numbersIn(resultsOf(program))),
                              outcome = approx_outcome{}]() mutable {
          own.workspace = workspace.get();
          // Its results are not read, so they may overlap.
          std::ranges::fill(own.buffers.results, approx_buffer{results.data(), 0, 0});
          own.outcomes = &outcome;
          own.event_capacity = 0;
          own.attend = nullptr;
          run(own, false);
          cores.giveBack(1);
        });
      } catch (const std::exception &) {
        return cores.giveBack(1); // Those that have started do the work.
      }
  }

  const approx_program &program;
  const approx_call &call;
  std::span<Pages> workspaces;
  Cores &cores;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Stage> stages;
  bool isOver = false;               ///< Whether the leader has finished, or failed.
  std::vector<std::jthread> helpers; ///< Last, so that they end before all else does.
};

} // namespace

void runAsTeam(const approx_program &program, approx_call call, std::span<Pages> helpers,
               Cores &cores) {
  Team(program, call, helpers, cores).lead();
}

} // namespace approx::runtime
