// Bounds the probability of events along segments: runs stretches until the width is met.
#include "analyses/segment/Refinement.h"
#include "analyses/segment/Splitter.h"
#include "analyses/segment/StretchWriter.h"
#include "analyses/segment/Tracks.h"
#include "exec/Worklist.h"
#include "support/Rows.h"

namespace approx::runtime {
namespace {

/// Several workers may run stretches of one query. Whichever returns the last plans the next round.
struct SegmentQuery {
  SegmentQuery(const SegmentProblem &problem, Subject subject)
      : subject(std::move(subject)), refinement(problem), relaxation(problem.relaxation) {}

  const Subject subject;
  std::mutex mutex; ///< Guards all that follows.
  Refinement refinement;
  approx_relaxation relaxation;
  bool hasSymbols = false;    ///< Whether it has stalled without them.
  double longest = HUGE_VAL;  ///< See `Splitter::longestAfter`.
  int64_t leastWorkspace = 0; ///< What its symbols have been seen to need.
  bool symbolsFit = false;
  int64_t outstanding = 0;
  int64_t breakpoints = 0;
  int64_t runs = 0;
  int64_t boxes = 0;
  int64_t unfit = 0; ///< Stretches that overflowed and could not be cut.
};

struct Stretch : Element {
  enum class Origin : uint8_t {
    First, ///< A part of the first pass, as the splitter planned it.
    Part,  ///< A part of such a part, which did not fit or was relaxed.
    Rerun
  };
  std::shared_ptr<SegmentQuery> query;
  Origin origin;
};

using SegmentList = Worklist<Answer, Stretch>;

/// What all workers share.
struct SegmentJob {
  const SegmentProblem &problem;
  const StretchWriter &writer;
  const StretchWriter *withSymbols; ///< For stretches that `writer` leaves undecided, or null.
  Program eval;                     ///< Only if labels are to be predicted.
  int64_t lastQuery;
  SegmentList &list;
  Splitter &splitter;
};

using Origin = Stretch::Origin;
using QueryPointer = std::shared_ptr<SegmentQuery>;

/// A segment typically costs as much as this many that have no breakpoint.
constexpr double kPassesPerSegment = 50;

/// Thousands of parts cost more than a larger workspace does.
constexpr double kGrowBelowLength = 0x1p-12;

/// With more multiply-adds in its planes, one run keeps several threads busy by itself.
constexpr int64_t kWorkToSpread = int64_t{50} * APPROX_LEAST_SPREAD;

/// After this many, cutting stretches has proved useless for a query.
constexpr int64_t kMostUnfit = 16;

/// Symbols cost rows, so a long stretch gives them to few errors. A short one lies near a crossing,
/// where each error counts.
Grain withSymbols(Span stretch) {
  return {.notable = std::clamp(0x1p-20 * length(stretch), 0x1p-36, 0x1p-26)};
}

Grain firstGrain(const approx_segment_request &request) {
  if (request.method == APPROX_SEGMENT_BOX)
    return {.boxFrom = 0};
  return request.method == APPROX_SEGMENT_APPROXLINE ? Grain{.measureFrom = 1} : Grain{};
}

class SegmentWorker {
public:
  SegmentWorker(const SegmentJob &job, Worker &worker)
      : job(job), problem(job.problem), executor(worker.executor), worker(worker),
        passes(job.writer.passes()), reader(problem),
        eventCapacity(1024 + 64 * problem.module.output_size) {
    if (job.eval)
      starts.emplace(job.eval);
    if (job.writer.finalActivation && problem.usesThresholds())
      finder.emplace(job.writer.finalActivation, worker);
  }

  void work() {
    while (job.list.exchange(hand)) {
      beginQueries();
      trimStretches();
      const auto careful = std::ranges::partition(
          hand.tasks, [](const Stretch &stretch) { return stretch.grain.notable == 0; });
      runStretches(job.writer, {hand.tasks.begin(), careful.begin()});
      if (!careful.empty())
        runCarefully(careful);
    }
  }

private:
  void beginQueries() {
    if (starts)
      worker.run(*starts, hand.queries, [&](int64_t i, PointRecord start) {
        problem.route.writePoint(hand.firstQuery + i, problem.labelledAt, start.input());
      });
    for (int64_t i = 0; i < hand.queries; ++i) {
      const int64_t index = hand.firstQuery + i;
      const int64_t label = starts ? starts->predictedLabel(i) : problem.givenLabel(index);
      const auto query =
          std::make_shared<SegmentQuery>(problem, Subject{index, label, levelsOf(index)});
      if (executor.isStopped()) {
        endRound(query);
        continue;
      }
      const int64_t parts =
          problem.refines() ? job.splitter.firstParts(job.lastQuery + 1 - index, worker.workspace())
                            : 1;
      const int64_t first = std::ssize(hand.followUps);
      plan({{problem.route.whole(), firstGrain(problem.request)}, query, Origin::First}, parts);
      hand.tasks.push_back(std::move(hand.followUps[first]));
      hand.followUps.erase(hand.followUps.begin() + first);
    }
  }

  /// Leaves for later as much of each as is not expected to fit.
  void trimStretches() {
    for (Stretch &stretch : hand.tasks) {
      const std::scoped_lock lock(stretch.query->mutex);
      growFor(*stretch.query);
      const double parts =
          std::ceil(length(stretch.span) / std::max(stretch.query->longest, kGrowBelowLength));
      if (parts <= 1 || stretch.grain.notable != 0)
        continue;
      Stretch rest = stretch;
      stretch.span = partOf(stretch.span, 0, static_cast<int64_t>(parts));
      rest.span.begin = stretch.span.end;
      runAgain(rest);
    }
    job.list.share(hand);
  }

  std::vector<Levels> levelsOf(int64_t query) {
    if (!finder || executor.isStopped())
      return {};
    std::vector<double> thresholds(problem.request.threshold.columns);
    copyRow(problem.request.threshold, query, thresholds);
    return finder->find(thresholds);
  }

  void runStretches(const StretchWriter &writer, std::span<const Stretch> stretches) {
    if (stretches.empty())
      return;
    if (!batch || batch->signature.id != writer.program.id)
      batch = std::make_unique<BatchOf<SegmentRecord>>(writer.program);
    batch->setRows(Field::Spread, !problem.spreads.empty());
    batch->reset(std::ssize(stretches) * passes, eventCapacity);
    double covered = 0;
    int64_t slot = 0;
    for (const Stretch &stretch : stretches) {
      for (int64_t pass = 0; pass < passes && !executor.isStopped(); ++pass)
        writer.write(stretch.query->subject, stretch, pass, (*batch)[slot++]);
      covered += stretch.origin == Origin::Rerun ? 0 : length(stretch.span);
    }
    const auto began = std::chrono::steady_clock::now();
    worker.run(*batch);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    if (covered > 0)
      job.splitter.learnTime(covered, took.count());
    for (int64_t i = 0; i < std::ssize(stretches); ++i)
      settle(stretches[i], i * passes);
  }

  void runCarefully(std::span<const Stretch> stretches) {
    if (worker.admit(job.withSymbols->program))
      return runStretches(*job.withSymbols, stretches);
    for (const Stretch &stretch : stretches) {
      const std::scoped_lock lock(stretch.query->mutex);
      ++stretch.query->unfit;
      if (--stretch.query->outstanding == 0)
        endRound(stretch.query);
    }
  }

  /// That of the first pass that did not finish, if any.
  const approx_outcome &outcomeFrom(int64_t slot) const {
    for (int64_t pass = 0; pass < passes; ++pass)
      if (batch->outcome(slot + pass).progress != APPROX_FINISHED)
        return batch->outcome(slot + pass);
    return batch->outcome(slot);
  }

  void settle(const Stretch &stretch, int64_t slot) {
    const approx_outcome &outcome = outcomeFrom(slot);
    SegmentQuery &query = *stretch.query;
    if (stretch.origin == Origin::First && outcome.progress != APPROX_STOPPED)
      job.splitter.learnSize(stretch.span, outcome, worker.workspace());

    const std::scoped_lock lock(query.mutex);
    const bool needsRoom =
        outcome.progress == APPROX_WORKSPACE_FULL && growsForSymbols(stretch, outcome.keys);
    if (problem.refines() && stretch.grain.notable == 0 && !needsRoom)
      query.longest =
          job.splitter.longestAfter(query.longest, stretch.span, outcome, worker.workspace());
    query.runs += outcome.progress != APPROX_STOPPED;
    if (outcome.progress == APPROX_FINISHED) {
      absorb(stretch, slot);
    } else if (outcome.progress == APPROX_EVENTS_FULL) {
      eventCapacity = std::max(eventCapacity, 2 * outcome.events);
      runAgain(stretch);
    } else if (needsRoom) {
      runAgain(stretch);
    } else if (outcome.progress == APPROX_WORKSPACE_FULL) {
      problem.refines() ? cutToFit(stretch, outcome) : measureLess(stretch);
    }
    if (--query.outstanding == 0)
      endRound(stretch.query);
  }

  void absorb(const Stretch &stretch, int64_t slot) {
    SegmentQuery &query = *stretch.query;
    for (int64_t pass = 0; pass < passes; ++pass)
      reader.read(batch->events(slot + pass), pass);
    if (stretch.grain.isMeasured() && isRelaxed(stretch, batch->events(slot)))
      return;
    query.refinement.absorb(
        stretch.span, reader.verdicts(stretch.span, query.subject.index, query.subject.label));
    if (stretch.origin != Origin::Rerun)
      query.breakpoints += batch->outcome(slot).keys;
  }

  /// Whether other elements take this one's place.
  bool isRelaxed(const Stretch &stretch, std::span<const approx_event> events) {
    std::vector<Element> elements = relax(events, stretch.span, stretch.query->relaxation);
    if (elements.empty() && stretch.grain.boxFrom != Grain::kNever)
      elements = {{stretch.span, {.measureFrom = stretch.grain.boxFrom}}};
    for (const Element &element : elements) {
      plan({element, stretch.query, Origin::Part});
      stretch.query->boxes += element.grain.boxFrom != Grain::kNever;
    }
    return !elements.empty();
  }

  /// After an overflow. Cutting a stretch is of little use if a small part has half its rows.
  bool growsForSymbols(const Stretch &stretch, int64_t rows) {
    constexpr int64_t kParts = 16;
    constexpr int64_t kDearToFill = int64_t{1} << 29;
    SegmentQuery &query = *stretch.query;
    if (!job.writer.isDeep || !problem.refines() || query.symbolsFit || stretch.grain.notable != 0)
      return false;
    BatchOf<SegmentRecord> trial(job.writer.program);
    trial.setRows(Field::Spread, !problem.spreads.empty());
    trial.reset(1, eventCapacity);
    job.writer.write(query.subject, {partOf(stretch.span, 0, kParts), stretch.grain}, 0, trial[0]);
    worker.run(trial);
    if (2 * trial.outcome(0).keys < rows) {
      query.symbolsFit = trial.outcome(0).progress != APPROX_WORKSPACE_FULL;
      return false;
    }
    const int64_t before = worker.workspace();
    query.leastWorkspace = before < kDearToFill ? 4 * before : INT64_MAX;
    growFor(query);
    return worker.workspace() > before;
  }

  void growFor(const SegmentQuery &query) {
    while (worker.workspace() < query.leastWorkspace)
      if (!worker.growWorkspace())
        return;
  }

  void cutToFit(const Stretch &stretch, const approx_outcome &outcome) {
    // Symbols do not shrink with their stretch.
    const bool prefersRoom = length(stretch.span) < kGrowBelowLength || stretch.grain.notable != 0;
    if (prefersRoom && worker.growWorkspace())
      runAgain(stretch);
    else if (length(stretch.span) > kShortestStretch && stretch.query->unfit < kMostUnfit)
      runAgain(stretch, job.splitter.partsAfterOverflow(outcome, worker.workspace()));
    else
      ++stretch.query->unfit;
  }

  /// ApproxLine's chains end where its heuristic says, and are never cut to fit. But one that is
  /// too large for the last layer may yet be relaxed at its next stage.
  void measureLess(Stretch stretch) {
    if (stretch.grain.isMeasured() && stretch.grain.boxFrom == Grain::kNever) {
      stretch.grain.boxFrom = stretch.grain.measureFrom + 1;
      runAgain(stretch);
    } else if (worker.growWorkspace()) {
      runAgain(stretch);
    } else {
      ++stretch.query->unfit;
    }
  }

  void runAgain(Stretch stretch, int64_t parts = 1) {
    stretch.origin = stretch.origin == Origin::Rerun ? Origin::Rerun : Origin::Part;
    plan(stretch, parts);
  }

  void plan(const Stretch &stretch, int64_t parts = 1) {
    spans.clear();
    for (int64_t part = 0; part < parts; ++part)
      problem.route.cut(partOf(stretch.span, part, parts), spans);
    for (const Span span : spans)
      hand.followUps.push_back({{span, stretch.grain}, stretch.query, stretch.origin});
    stretch.query->outstanding += std::ssize(spans);
  }

  void planRound(const QueryPointer &query) {
    if (problem.refines()) {
      Spans round = query->refinement.nextRound(query->breakpoints);
      if (round.empty() && job.withSymbols && !query->hasSymbols && query->unfit == 0) {
        query->hasSymbols = true;
        round = query->refinement.tryAgain(query->breakpoints);
      }
      for (const Span span : round)
        plan({{span, query->hasSymbols ? withSymbols(span) : Grain{.isRerun = true}},
              query,
              Origin::Rerun});
    } else if (query->unfit > 0 && query->boxes > 0 && coarsen(query->relaxation)) {
      query->unfit = query->boxes = query->breakpoints = 0;
      plan({{problem.route.whole(), firstGrain(problem.request)}, query, Origin::Part});
    }
  }

  void endRound(const QueryPointer &query) {
    approx_ending shortfall = executor.status();
    if (shortfall == APPROX_ENDING_DONE) {
      planRound(query);
      if (query->outstanding > 0)
        return;
      if (query->unfit > 0)
        shortfall = APPROX_ENDING_MEMORY;
      else if (problem.refines())
        shortfall = APPROX_ENDING_STALLED;
    }
    Answer answer = query->refinement.answer(shortfall);
    answer.result.label = query->subject.label;
    answer.result.breakpoints = query->breakpoints;
    answer.result.runs = query->runs;
    answer.result.boxes = query->boxes;
    hand.finished.emplace_back(query->subject.index, std::move(answer));
  }

  const SegmentJob &job;
  const SegmentProblem &problem;
  const Executor &executor;
  Worker &worker;
  int64_t passes;
  SegmentList::Hand hand;
  std::unique_ptr<BatchOf<SegmentRecord>> batch;
  std::optional<Points> starts; ///< Evaluates where new segments start, to predict their labels.
  std::optional<LevelFinder> finder;
  TrackReader reader;
  Spans spans;
  int64_t eventCapacity;
};

} // namespace

void prove(approx_verifier &verifier, const SegmentProblem &problem, const approx_options &options,
           const DeliverAnswer &deliver) {
  const StretchWriter writer(verifier, problem);
  std::optional<StretchWriter> withSymbols;
  if (problem.refines() && hasProgram(verifier, ProgramId::SegmentGeneral))
    withSymbols.emplace(verifier, problem, true);
  const approx_program &program = *writer.program.code;
  const Program eval = problem.request.event == APPROX_EVENT_PREDICTED
                           ? programOf(verifier, ProgramId::Eval)
                           : Program{};
  const Shard shard = shardOf(options, problem.route.queries());
  const int64_t furtherArguments = (writer.passes() - 1) * numbersIn(argumentsOf(program));
  Needs needs{.makesRows = true,
              .bytesPerQuery = 1024 + 512 * problem.module.output_size + 2 * furtherArguments,
              .mostWorkers = INT32_MAX,
              .work = kPassesPerSegment * static_cast<double>(shard.size()) *
                      static_cast<double>(problem.route.legs() * program.work)};
  for (const Program &needed : {writer.program, eval, writer.finalActivation})
    needs.add(needed);
  SegmentList list(verifier, options, needs, problem.route.queries());
  // Each part repeats the planes' products, which cost as much as dozens of rows if they are
  // precise.
  const Device &device = list.executor.device();
  Splitter splitter(program, device.width(), device.isCpu() && program.work > kWorkToSpread);
  const SegmentJob job{problem, writer,  withSymbols ? &*withSymbols : nullptr, eval, shard.end - 1,
                       list,    splitter};
  list.run([&](Worker &worker) { SegmentWorker(job, worker).work(); },
           [&](int64_t query, Answer &answer) {
             deliver(query, list.executor.device().name(), answer);
           });
}

} // namespace approx::runtime
