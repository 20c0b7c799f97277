// Hands queries, and the further tasks that they give rise to, to workers. Puts results in order.
#pragma once

#include "exec/Budget.h"
#include "exec/Shard.h"
#include "exec/Worker.h"

#include <map>
#include <variant>

namespace approx::runtime {

/// A worker takes one lock for each batch. Tasks go before new queries, and the newest task first,
/// so few queries are in progress at once. A `Result` with a member `queries` answers that many
/// consecutive ones, which spares small queries most of the bookkeeping.
template <typename Result, typename Task = std::monostate>
class Worklist {
public:
  /// What passes between the list and a worker.
  struct Hand {
    std::vector<Task> tasks; ///< To do.
    int64_t firstQuery = 0;  ///< To begin: `queries` of them, from this one on.
    int64_t queries = 0;
    std::vector<Task> followUps;                      ///< Handed back, for any worker to do.
    std::vector<std::pair<int64_t, Result>> finished; ///< Handed back, by (first) query.
  };

  /// Opens the device. Of the call's `queries`, only those of the options' shard are begun.
  Worklist(approx_verifier &verifier, const approx_options &options, const Needs &needs,
           int64_t queries)
      : executor(verifier, options, needs), first(shardOf(options, queries).first),
        total(shardOf(options, queries).end), workers(executor.device().workers()),
        batchSize(executor.device().batchSize()),
        backlog(kBacklogBytes / needs.bytesPerQuery + kBacklogBatches * workers * batchSize),
        isBrief(needs.work > 0 && needs.work < kBriefWork) {}

  /// Each worker's `work` calls `exchange` until that returns false.
  void run(std::function<void(Worker &)> work,
           const std::function<void(int64_t query, Result &)> &deliver) {
    executor.run({total - first, std::move(work), [&] { return deliverReady(deliver) - first; },
                  [&] { close(); }, true, isBrief});
  }

  /// Takes what the worker hands back, and waits for more to give it. False when there is no more.
  bool exchange(Hand &hand) {
    hand.tasks.clear();
    std::unique_lock lock(mutex);
    for (auto &[query, result] : hand.finished) {
      finished += queriesOf(result);
      waiting.emplace_hint(waiting.end(), query, std::move(result));
    }
    hand.finished.clear();
    push(hand.followUps);
    if (executor.isInline() && !closed && finished < total && isNextReady()) {
      lock.unlock();
      executor.attend();
      lock.lock();
    }
    while (!closed && finished < total && pending.empty() && beginnable() == 0) {
      if (begun < total && isNextReady())
        executor.wake();
      changed.wait(lock);
    }
    if (closed || finished == total) {
      changed.notify_all();
      return false;
    }
    deal(hand);
    if (!pending.empty())
      changed.notify_all();
    return true;
  }

  /// Offers the follow-ups to other workers at once.
  void share(Hand &hand) {
    if (hand.followUps.empty())
      return;
    const std::scoped_lock lock(mutex);
    push(hand.followUps);
    changed.notify_all();
  }

  Executor executor;

private:
  /// Multiply-adds that take a few milliseconds.
  static constexpr double kBriefWork = 1e8;

  static int64_t queriesOf(const Result &result) {
    if constexpr (requires { result.queries; })
      return result.queries;
    return 1;
  }

  int64_t beginnable() const { return std::min(total, collected + backlog) - begun; }
  bool isNextReady() const { return !waiting.empty() && waiting.begin()->first == collected; }

  void push(std::vector<Task> &tasks) {
    pending.insert(pending.end(), std::move_iterator(tasks.rbegin()),
                   std::move_iterator(tasks.rend()));
    tasks.clear();
  }

  void deal(Hand &hand) {
    // On a CPU, batches shrink towards the end, so that workers finish together.
    const int64_t left = std::ssize(pending) + total - begun;
    const int64_t turns = executor.device().isCpu() ? 2 * workers - 1 : 1;
    const int64_t size = std::clamp<int64_t>(left / turns, 1, batchSize);
    for (; !pending.empty() && std::ssize(hand.tasks) < size; pending.pop_back())
      hand.tasks.push_back(std::move(pending.back()));
    hand.firstQuery = begun;
    hand.queries = std::min(size - std::ssize(hand.tasks), beginnable());
    begun += hand.queries;
  }

  int64_t deliverReady(const std::function<void(int64_t, Result &)> &deliver) {
    std::map<int64_t, Result> ready;
    {
      const std::scoped_lock lock(mutex);
      while (isNextReady()) {
        collected += queriesOf(waiting.begin()->second);
        ready.insert(ready.end(), waiting.extract(waiting.begin()));
      }
      if (!ready.empty() && begun < total)
        changed.notify_all();
    }
    for (auto &[query, result] : ready)
      deliver(query, result);
    return collected; // Only this thread changes it.
  }

  void close() {
    const std::scoped_lock lock(mutex);
    closed = true;
    changed.notify_all();
  }

  const int64_t first;
  const int64_t total; ///< One past the last query.
  const int64_t workers;
  const int64_t batchSize;
  const int64_t backlog; ///< The most queries that may be begun and not yet collected.
  const bool isBrief;

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Task> pending;
  std::map<int64_t, Result> waiting; ///< Finished, and not yet collected.
  int64_t collected = first;
  int64_t begun = first;
  int64_t finished = first;
  bool closed = false;
};

} // namespace approx::runtime
