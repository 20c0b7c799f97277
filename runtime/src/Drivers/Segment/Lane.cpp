#include "Drivers/Segment/Lane.h"

#include "Drivers/Drivers.h"
#include "Support/Rows.h"

namespace approx::runtime {

/// Several lanes may run stretches of one query. Whichever returns the last plans the next round.
struct SegmentQuery {
  SegmentQuery(int64_t index, int64_t label, int64_t events, double width)
      : index(index), label(label), refinement(events, width) {}

  const int64_t index;
  const int64_t label; ///< Or -1.
  std::mutex mutex;    ///< Guards all that follows.
  Refinement refinement;
  int64_t outstanding = 0;
  int64_t breakpoints = 0;
  int64_t runs = 0;
  int64_t unfit = 0; ///< Stretches that were too short to cut and still overflowed.
};

namespace {

using Origin = Stretch::Origin;

/// Thousands of parts cost more than a larger workspace does.
constexpr double kGrowBelowLength = 0x1p-12;

/// After this many, cutting stretches has proved useless for a query.
constexpr int64_t kMostUnfit = 16;

class Lane {
public:
  Lane(const SegmentJob &job, int lane)
      : job(job), device(job.supervisor.device), lane(lane), batch(job.program),
        reader(job.request, job.module.output_size),
        eventCapacity(1024 + 64 * job.module.output_size) {
    if (job.eval)
      starts.emplace(*job.eval);
  }

  void work() {
    while (job.list.exchange(hand)) {
      beginQueries();
      runStretches();
      for (int64_t i = 0; i < batch.size(); ++i)
        settle(hand.tasks[i], i);
    }
  }

private:
  int64_t workspace() const { return device.workspaceSize(lane); }

  void beginQueries() {
    if (starts) {
      starts->reset(hand.queries);
      for (int64_t i = 0; i < hand.queries; ++i)
        copyRow(job.request.from, hand.firstQuery + i, starts->arguments(i));
      job.supervisor.runBatch(lane, *starts);
    }
    const int64_t events = usesLabel(job.request) ? 1 : job.module.output_size;
    for (int64_t i = 0; i < hand.queries; ++i) {
      const int64_t index = hand.firstQuery + i;
      auto query = std::make_shared<SegmentQuery>(index, labelOf(i), events, job.request.width);
      const int64_t parts = job.splitter.firstParts(job.queries - index, workspace());
      query->outstanding = parts;
      for (int64_t part = 0; part < parts; ++part)
        (part == 0 ? hand.tasks : hand.followUps)
            .push_back({query, partOf(kWhole, part, parts), Origin::First});
    }
    job.list.share(hand);
  }

  int64_t labelOf(int64_t indexInHand) const {
    if (job.request.event == APPROX_EVENT_LABEL)
      return static_cast<int64_t>(valueAt(job.request.labels, hand.firstQuery + indexInHand, 0));
    return starts ? predictedLabel(*starts, indexInHand) : -1;
  }

  void writeArguments(const Stretch &stretch, std::span<double> record) const {
    const int64_t inputs = job.module.input_size;
    const int64_t query = stretch.query->index;
    copyRow(job.request.from, query, record.first(inputs));
    copyRow(job.request.to, query, record.subspan(inputs, inputs));
    const std::span<double> threshold = record.subspan(2 * inputs, job.module.output_size);
    if (usesLabel(job.request))
      std::ranges::fill(threshold, 0);
    else
      copyRow(job.request.threshold, query, threshold);
    const double rest[] = {stretch.span.begin, stretch.span.end,
                           static_cast<double>(stretch.query->label)};
    std::ranges::copy(rest, threshold.end());
  }

  void runStretches() {
    batch.reset(std::ssize(hand.tasks), eventCapacity);
    double covered = 0;
    for (int64_t i = 0; i < batch.size(); ++i) {
      writeArguments(hand.tasks[i], batch.arguments(i));
      covered += hand.tasks[i].origin == Origin::Rerun ? 0 : length(hand.tasks[i].span);
    }
    const auto began = std::chrono::steady_clock::now();
    job.supervisor.runBatch(lane, batch);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    if (covered > 0)
      job.splitter.learnTime(covered, took.count());
  }

  void settle(const Stretch &stretch, int64_t slot) {
    const approx_outcome &outcome = batch.outcome(slot);
    SegmentQuery &query = *stretch.query;
    if (stretch.origin == Origin::First && outcome.progress != APPROX_STOPPED)
      job.splitter.learnSize(stretch.span, outcome, workspace());

    const std::scoped_lock lock(query.mutex);
    query.runs += outcome.progress != APPROX_STOPPED;
    if (outcome.progress == APPROX_FINISHED) {
      query.refinement.absorb(
          stretch.span, reader.read(batch.events(slot), stretch.span, query.index, query.label));
      query.breakpoints += stretch.origin == Origin::Rerun ? 0 : outcome.keys;
    } else if (outcome.progress == APPROX_EVENTS_FULL) {
      eventCapacity = std::max(eventCapacity, 2 * outcome.events);
      runAgain(stretch, 1);
    } else if (outcome.progress == APPROX_WORKSPACE_FULL) {
      makeRoom(stretch, outcome);
    }
    if (--query.outstanding == 0)
      endRound(stretch.query);
  }

  void makeRoom(const Stretch &stretch, const approx_outcome &outcome) {
    if (length(stretch.span) < kGrowBelowLength && device.growWorkspace(lane))
      runAgain(stretch, 1);
    else if (length(stretch.span) > kShortestStretch && stretch.query->unfit < kMostUnfit)
      runAgain(stretch, job.splitter.partsAfterOverflow(outcome, workspace()));
    else
      ++stretch.query->unfit;
  }

  void runAgain(const Stretch &stretch, int64_t parts) {
    const Origin origin = stretch.origin == Origin::Rerun ? Origin::Rerun : Origin::Overflow;
    for (int64_t part = 0; part < parts; ++part)
      hand.followUps.push_back({stretch.query, partOf(stretch.span, part, parts), origin});
    stretch.query->outstanding += parts;
  }

  void endRound(const std::shared_ptr<SegmentQuery> &query) {
    approx_ending shortfall = job.supervisor.ending();
    if (shortfall == APPROX_ENDING_DONE) {
      for (const Span span : query->refinement.nextRound(query->breakpoints))
        runAgain({query, span, Origin::Rerun}, 1);
      if (query->outstanding > 0)
        return;
      shortfall = query->unfit > 0 ? APPROX_ENDING_MEMORY : APPROX_ENDING_STALLED;
    }
    Answer answer = query->refinement.answer(shortfall);
    answer.result.label = query->label;
    answer.result.breakpoints = query->breakpoints;
    answer.result.runs = query->runs;
    hand.finished.emplace_back(query->index, std::move(answer));
  }

  const SegmentJob &job;
  Device &device;
  int lane;
  SegmentList::Hand hand;
  Batch batch;
  std::optional<Batch> starts; ///< Evaluates where new segments start, to predict their labels.
  TrackReader reader;
  int64_t eventCapacity;
};

} // namespace

void runSegmentLane(const SegmentJob &job, int lane) { Lane(job, lane).work(); }

} // namespace approx::runtime
