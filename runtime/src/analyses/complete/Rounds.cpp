#include "analyses/complete/Rounds.h"

#include "exec/Budget.h"
#include "spec/Region.h"
#include "support/Memory.h"

#include <cfloat>
#include <utility>

namespace approx::runtime::verify {
namespace {

Problem problemOfSize(int64_t inputs, int64_t forms) {
  const std::vector<double> lower(inputs, 0);
  const std::vector<double> upper(inputs, 1);
  std::vector<Form> outputs(forms);
  for (int32_t output = 0; output < forms; ++output)
    outputs[output] = {{true, output, {1}}};
  return problemOver(regionBetween(lower, upper), 0, outputs, 0);
}

} // namespace

void Conclusion::add(const Inquiry &inquiry) {
  ending = std::max(ending, inquiry.ending.value_or(APPROX_ENDING_CANCELLED));
  progress.subproblems += inquiry.progress.subproblems;
  progress.seconds += inquiry.progress.seconds;
  if (inquiry.ending == APPROX_ENDING_DONE)
    return;
  progress.open_subproblems += inquiry.progress.open_subproblems;
  progress.proved_share = std::min(progress.proved_share, inquiry.progress.proved_share);
  progress.worst_bound = std::max(progress.worst_bound, inquiry.progress.worst_bound);
}

Rounds::Rounds(approx_verifier &verifier, const approx_effort &effort, const approx_options &given,
               int64_t queries, int64_t bytesPerQuery, int64_t forms)
    : shard(shardOf(given, queries)), options(given), decider(verifier, true),
      needs(decider.pointPlan.needs()) {
  if (effort.steps != 0 || effort.precision != APPROX_PRECISION_AUTO)
    throw badInput(effort.steps != 0 ? "steps" : "precision",
                   ": the method complete chooses that by itself. Leave it out");
  options.memory_held += shard.size() * bytesPerQuery;
  needs.add(programOf(verifier, ProgramId::Gradient));
  // An ascent's vectors, and a problem. The budget counts this for several batches.
  needs.bytesPerQuery = 256 * (verifier.module.input_size + verifier.module.output_size);
  bytesOfSearch = leastMemory(verifier.module, needs, 1) +
                  decider.leastMemoryFor(problemOfSize(verifier.module.input_size, forms));
  if (options.memory > 0 && spareMemory() < bytesOfSearch)
    throw outOfMemory(options.memory, options.memory_held + bytesOfSearch, "this analysis");
}

approx_ending Rounds::stop() const {
  return isCancelled ? APPROX_ENDING_CANCELLED : limitReached(options, began);
}

approx_options Rounds::optionsLeft() {
  approx_options left = withTimeLeft(options, began);
  left.search_progress = nullptr;
  if (!options.progress)
    return left;
  left.progress_context = this;
  left.progress = [](void *context, int64_t, int64_t) -> int {
    Rounds &self = *static_cast<Rounds *>(context);
    const approx_options &given = self.options;
    self.isCancelled |=
        given.progress(given.progress_context, self.settled, self.shard.size()) != 0;
    return self.isCancelled;
  };
  return left;
}

void Rounds::spread(int64_t count, int64_t mostWorkers,
                    const std::function<void(Worker &, Ascent &, int64_t)> &act,
                    const std::function<void()> &attend) {
  if (count == 0 || stop() != APPROX_ENDING_DONE)
    return;
  approx_options left = optionsLeft();
  left.device = APPROX_DEVICE_CPU; // An ascent has too few points to fill another.
  needs.mostWorkers = mostWorkers;
  Executor executor(decider.verifier, left, needs);
  std::atomic<int64_t> next = 0;
  const auto work = [&](Worker &worker) {
    Ascent ascent(decider.pointPlan, decider.types, worker);
    for (int64_t i = next++; i < count && !executor.isStopped(); i = next++)
      act(worker, ascent, i);
  };
  executor.run({count, work, [&] { return attend(), 0; }, [] {}});
}

void Rounds::forEach(int64_t count, const std::function<void(Ascent &, int64_t)> &act) {
  spread(count, count, [&](Worker &, Ascent &ascent, int64_t i) { act(ascent, i); }, [] {});
}

int64_t Rounds::spareMemory() const {
  return (options.memory > 0 ? options.memory : usableMemory()) - options.memory_held;
}

int64_t Rounds::lanesFor(int64_t inquiries) const {
  constexpr int64_t kFewest = 8;
  if (inquiries < kFewest || options.device == APPROX_DEVICE_CUDA)
    return 1;
  const int64_t ample = 64 * kMegabyte + 8 * bytesOfSearch;
  return std::clamp<int64_t>(spareMemory() / ample, 1, inquiries);
}

approx_options Rounds::optionsOfSearch(int lanes) const {
  approx_options inner{};
  inner.device = options.device;
  inner.threads = lanes > 1 ? 1 : options.threads;
  inner.memory = lanes > 1 ? spareMemory() / lanes : options.memory;
  inner.memory_held =
      (lanes > 1 ? 0 : options.memory_held) + leastMemory(decider.verifier.module, needs, 1);
  return inner;
}

// A search that is cut short begins again in its next turn, so turns are few and grow quickly.
double Rounds::nextTurn(double last, int64_t open) const {
  constexpr double kLongestFirst = 0.5;
  constexpr double kShortest = 0.02;
  constexpr double kPassesInTurn = 10;
  constexpr double kGrowth = 8;
  const double fair = secondsLeft() / static_cast<double>(open);
  if (last == 0) {
    // A turn is of no use unless it lasts for several of the bounds that were just timed.
    const double useful = kPassesInTurn * seconds() / static_cast<double>(shard.size());
    return std::max({kShortest, useful, std::min(kLongestFirst, fair / 4)});
  }
  return options.timeout > 0 || open == 1 ? std::max(2 * last, fair) : kGrowth * last;
}

void Rounds::relayProgress() {
  if (!options.search_progress || seconds() < nextRelay)
    return;
  std::unique_lock lock(mutex);
  const std::optional<approx_search_progress> fresh = std::exchange(latest, std::nullopt);
  lock.unlock();
  if (fresh) {
    nextRelay = seconds() + kProgressSeconds / 2;
    options.search_progress(options.progress_context, &*fresh);
  }
}

void Rounds::run(std::span<Inquiry *const> inquiries,
                 const std::function<void(int64_t, const Conclusion &)> &deliver) {
  forEach(std::ssize(inquiries), [&](Ascent &ascent, int64_t i) { inquiries[i]->attack(ascent); });

  std::vector<Inquiry *> open(inquiries.begin(), inquiries.end());
  const auto dropThoseOver = [&] {
    std::erase_if(open, [](const Inquiry *inquiry) { return inquiry->ending.has_value(); });
  };
  dropThoseOver();
  std::vector<std::atomic<int64_t>> unfinished(shard.size()); // Each query's inquiries.
  for (const Inquiry *inquiry : open)
    ++unfinished[inquiry->query - shard.first];
  settled = std::ranges::count_if(unfinished, [](const auto &count) { return count == 0; });
  const auto finish = [&](const Inquiry &inquiry) {
    settled += --unfinished[inquiry.query - shard.first] == 0;
  };
  int64_t query = shard.first;
  const auto attend = [&] {
    for (; query < shard.end && unfinished[query - shard.first] == 0; ++query) {
      Conclusion conclusion;
      for (; !inquiries.empty() && inquiries[0]->query == query; inquiries = inquiries.subspan(1))
        conclusion.add(*inquiries[0]);
      deliver(query, conclusion);
    }
    relayProgress();
  };

  for (double length = 0; !open.empty() && stop() == APPROX_ENDING_DONE; dropThoseOver()) {
    // Most searches end in their first turn, before they could keep several threads busy.
    const int64_t lanes = length == 0 ? lanesFor(std::ssize(open)) : 1;
    length = nextTurn(length, std::ssize(open));
    const auto takeTurn = [&](Worker &worker, Ascent &ascent, int64_t i) {
      Turn turn(*this, worker, ascent, *open[i], length);
      open[i]->search(turn);
      if (open[i]->ending)
        finish(*open[i]);
    };
    spread(std::ssize(open), lanes, takeTurn, attend);
  }
  for (Inquiry *inquiry : open) {
    // The caller may have cleared `cancel` again.
    inquiry->ending =
        stop() == APPROX_ENDING_TIMEOUT ? APPROX_ENDING_TIMEOUT : APPROX_ENDING_CANCELLED;
    finish(*inquiry);
  }
  attend();
}

bool Turn::isOver() const { return worker.executor.isStopped() || rounds.seconds() >= end; }

Decision Turn::decide(const Problem &problem, double share) {
  const int lanes = worker.device().workers();
  approx_options options = rounds.optionsOfSearch(lanes);
  if (std::isfinite(end))
    options.timeout = std::max(share * (end - rounds.seconds()), DBL_MIN);
  options.progress_context = this;
  options.progress = [](void *context, int64_t, int64_t) -> int {
    return static_cast<Turn *>(context)->worker.executor.isStopped();
  };
  options.search_progress = [](void *context, const approx_search_progress *progress) {
    Rounds &all = static_cast<Turn *>(context)->rounds;
    const std::scoped_lock lock(all.mutex);
    all.latest = *progress;
  };
  Decision decision = rounds.decider.decide(problem, options, /*isBrief=*/lanes > 1);

  ++inquiry.searches;
  const approx_search_progress before = inquiry.progress;
  if (decision.common.ending != APPROX_ENDING_DONE && decision.progress.subproblems > 0) {
    inquiry.progress = decision.progress;
    options.search_progress(this, &decision.progress);
  }
  inquiry.progress.subproblems = before.subproblems + decision.progress.subproblems;
  inquiry.progress.seconds = before.seconds + decision.progress.seconds;
  return decision;
}

} // namespace approx::runtime::verify
