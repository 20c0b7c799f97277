// Samples come in rounds, until the intervals are narrow enough. Round r may be wrong with a chance
// of risk / (r (r + 1)). Those add up to the risk, so stopping at any round keeps the confidence.
#include "analyses/Sampling.h"

#include "exec/Worklist.h"
#include "numeric/Binomial.h"
#include "support/Json.h"

namespace approx::runtime {
namespace {

constexpr double kDefaultConfidence = 0.9999;

/// It may take 1.5e11 samples to reach this width.
constexpr double kLeastWidth = 1e-5;

/// Each has a seed of its own, so the answer does not depend on the number of threads.
constexpr int64_t kSharesPerRound = 64;

/// So many are worked out however late it is.
constexpr size_t kFewIntervals = 100;

struct Tally {
  int64_t query = 0;
  int64_t label = -1;
  std::mutex mutex; ///< Guards all that follows.
  std::vector<int64_t> successes;
  int64_t trials = 0;
  int64_t round = 0;
  int64_t outstanding = 0;
};

struct Share {
  std::shared_ptr<Tally> tally;
  int64_t number;
  int64_t samples;
};

using ShareList = Worklist<Frequencies, Share>;

double confidenceOf(const Experiment &experiment) {
  return experiment.confidence == 0 ? kDefaultConfidence : experiment.confidence;
}

class Sampler {
public:
  Sampler(const Experiment &experiment, const Program &eval, Worker &worker)
      : experiment(experiment), problem(experiment.events), executor(worker.executor),
        worker(worker), batch(eval) {}

  void work(ShareList &list) {
    while (list.exchange(hand)) {
      for (int64_t i = 0; i < hand.queries; ++i)
        begin(hand.firstQuery + i);
      list.share(hand);
      for (const Share &share : hand.tasks)
        run(share);
    }
  }

private:
  double riskOf(int64_t round) const {
    return (1 - confidenceOf(experiment)) / static_cast<double>(round * (round + 1));
  }

  void begin(int64_t query) {
    const auto tally = std::make_shared<Tally>();
    tally->query = query;
    tally->label = problem.givenLabel(query);
    tally->successes.resize(problem.events());
    if (problem.kind == APPROX_EVENT_PREDICTED) {
      worker.run(batch, 1, [&](int64_t, PointRecord start) {
        experiment.drawFor(query)(nullptr, start.input());
      });
      tally->label = batch.predictedLabel(0);
    }
    if (executor.isStopped()) {
      tally->round = 1;
      return endRound(tally);
    }
    // Enough if all samples agree.
    plan(tally, std::log(2 / riskOf(1)) / experiment.width);
  }

  void plan(const std::shared_ptr<Tally> &tally, double samples) {
    const auto each = static_cast<int64_t>(std::ceil(samples / kSharesPerRound));
    for (int64_t share = 0; share < kSharesPerRound; ++share)
      hand.followUps.push_back({tally, tally->round * kSharesPerRound + share, each});
    tally->outstanding = kSharesPerRound;
    ++tally->round;
  }

  void run(const Share &share) {
    Tally &tally = *share.tally;
    if (!executor.isStopped())
      count(share);
    const std::scoped_lock lock(tally.mutex);
    if (--tally.outstanding == 0)
      endRound(share.tally);
  }

  void count(const Share &share) {
    Tally &tally = *share.tally;
    const uint64_t seed = experiment.seed;
    std::seed_seq seeds{seed, seed >> 32, static_cast<uint64_t>(tally.query),
                        static_cast<uint64_t>(share.number)};
    Random random(seeds);
    const Experiment::Draw draw = experiment.drawFor(tally.query);
    std::vector<int64_t> successes(problem.events());
    int64_t trials = 0;
    const auto write = [&](int64_t, PointRecord point) { draw(&random, point.input()); };
    while (trials < share.samples && !executor.isStopped()) {
      const int64_t finished =
          worker.run(batch, std::min(share.samples - trials, worker.device().batchSize()), write);
      if (executor.isStopped())
        break;
      for (int64_t i = 0; i < finished; ++i, ++trials)
        for (int64_t event = 0; event < problem.events(); ++event)
          successes[event] += problem.happens(tally.query, tally.label, event, batch[i].output());
    }
    const std::scoped_lock lock(tally.mutex);
    tally.trials += trials;
    std::ranges::transform(tally.successes, successes, tally.successes.begin(), std::plus{});
  }

  /// The widest interval is that of the count nearest to one half.
  double widest(const Tally &tally, int64_t round) const {
    const int64_t nearest = std::ranges::min(tally.successes, {}, [&](int64_t successes) {
      return std::abs(2 * successes - tally.trials);
    });
    const Confidence interval = clopperPearson(nearest, tally.trials, riskOf(round));
    return interval.upper - interval.lower;
  }

  void endRound(const std::shared_ptr<Tally> &tally) {
    const bool isNarrow = widest(*tally, tally->round) <= experiment.width;
    if (!isNarrow && executor.status() == APPROX_ENDING_DONE) {
      const double excess = widest(*tally, tally->round + 1) / experiment.width;
      // A round's size depends on the earlier samples, so it must not count them.
      const double samples = static_cast<double>(tally->trials) * 1.05 * excess * excess;
      tally->trials = 0;
      std::ranges::fill(tally->successes, 0);
      plan(tally, samples);
      return;
    }
    Frequencies answer;
    std::map<int64_t, Confidence> known; // By the number of successes.
    bool isWhole = true;
    for (const int64_t successes : tally->successes) {
      const auto [entry, isNew] = known.try_emplace(successes, Confidence{0, 1});
      Confidence &interval = entry->second;
      if (isNew && known.size() > kFewIntervals && isOverdue())
        isWhole = false;
      else if (isNew && tally->trials > 0)
        interval = clopperPearson(successes, tally->trials, riskOf(tally->round));
      answer.lower.push_back(interval.lower);
      answer.upper.push_back(interval.upper);
    }
    answer.ending = isNarrow && isWhole ? APPROX_ENDING_DONE : executor.status();
    answer.label = tally->label;
    answer.samples = tally->trials;
    answer.confidence = confidenceOf(experiment);
    hand.finished.emplace_back(tally->query, std::move(answer));
  }

  const Experiment &experiment;
  const Events &problem;
  const Executor &executor;
  Worker &worker;
  Points batch;
  ShareList::Hand hand;
};

} // namespace

void sample(approx_verifier &verifier, const Experiment &experiment, const approx_options &options,
            const std::function<void(int64_t query, const char *device, Frequencies &)> &deliver) {
  if (parseDescription(verifier.module.description).isDeployed())
    throw badInput(
        "method: sampling counts the real function's outputs, and this verifier is about "
        "an engine's. Use a method that proves, or compile without --arithmetic=deployed");
  if (experiment.width < kLeastWidth)
    throw badInput("width: sampling needs a width of at least ", kLeastWidth,
                   ". A proof can reach any");
  if (!(confidenceOf(experiment) >= 0.5) || confidenceOf(experiment) >= 1)
    throw badInput("confidence: must be at least 0.5, and less than 1");
  const Program eval = programOf(verifier, ProgramId::Eval);
  const Shard shard = shardOf(options, experiment.queries);
  const double samples = static_cast<double>(shard.size()) / (experiment.width * experiment.width);
  Needs needs{.bytesPerQuery = 4096 + 128 * eval.outputs,
              .mostWorkers = INT32_MAX,
              .work = 16 * samples * static_cast<double>(eval.work() + 1000)};
  needs.add(eval);
  ShareList list(verifier, options, needs, experiment.queries);
  list.run([&](Worker &worker) { Sampler(experiment, eval, worker).work(list); },
           [&](int64_t query, Frequencies &answer) {
             deliver(query, list.executor.device().name(), answer);
           });
}

} // namespace approx::runtime
