#include "analyses/Decider.h"

#include "analyses/Analyses.h"
#include "exec/Budget.h"
#include "exec/Policy.h"
#include "numeric/Environment.h"
#include "spec/Differences.h"
#include "support/Memory.h"
#include "support/Stopwatch.h"

namespace approx::runtime::verify {
namespace {

Plan planFor(const approx_verifier &verifier, const Description &model,
             const approx_options &options, const Problem &problem) {
  constexpr int64_t kMostSlopes = 1 << 22;
  const std::optional<Box> box = problem.regions.empty() ? Box() : boxAround(problem.endsOf(0));
  const approx_effort effort{cheapestMethod(Use::Pruning, verifier.module.input_size,
                                            box ? box->varying() : 0, model.neurons),
                             0, 0};
  Plan plan(verifier, effort, options, {}, std::ssize(problem.regions), problem.mostRows);
  plan.keepsSlopes = problem.mostRows * verifier.module.input_size <= kMostSlopes;
  return plan;
}

Needs needsOf(const Search::Setting &setting) {
  constexpr int64_t kCopiesOfRows = 2; // A worker's batch is counted several times over.
  constexpr int64_t kCopiesOfBox = 16;
  const Plan &plan = setting.plan;
  const approx_module &module = plan.verifier.module;
  Needs needs = plan.needs();
  needs.mostWorkers = INT32_MAX;
  needs.bytesPerQuery = int64_t{sizeof(double)} * (kCopiesOfRows * setting.problem.mostRows *
                                                       (module.input_size + module.output_size) +
                                                   kCopiesOfBox * module.input_size);
  plan.addTo(needs, APPROX_METHOD_ALPHA_CROWN);
  needs.add(setting.pointPlan.program(APPROX_METHOD_IBP, APPROX_PRECISION_F64));
  needs.add(programOf(plan.verifier, ProgramId::Eval));
  if (setting.attacks)
    needs.add(programOf(plan.verifier, ProgramId::Gradient));
  return needs;
}

approx_search_progress progressOf(const Search &search, double seconds) {
  const auto [open, share, worst] = search.frontier.progress();
  if (open == 0)
    return {search.boxes, seconds, 0, 1, 0};
  const double proved = 1 - share / static_cast<double>(search.frontier.regionCount());
  return {search.boxes, seconds, open, std::clamp(proved, 0.0, stepDown(1)), worst};
}

Decision decisionOf(Search &search, double seconds) {
  Decision decision{APPROX_VERDICT_UNSAT,
                    {0, APPROX_ENDING_DONE, search.method, search.executor.device().name()},
                    std::move(search.witness),
                    progressOf(search, seconds)};
  decision.leastRoom = search.leastRoom;
  if (decision.witness) {
    decision.verdict = APPROX_VERDICT_SAT;
    decision.common.method = decision.witness->method;
    decision.progress.open_subproblems = 0;
    decision.progress.proved_share = 0;
  } else if (!search.frontier.isProved()) {
    const approx_ending stop = search.executor.status();
    decision.common.ending = stop != APPROX_ENDING_DONE ? stop : search.whyNoProof();
    decision.verdict = verdictAfter(stop);
    decision.hasRealWitness = search.hasRealWitness;
    decision.nearest = std::move(search.nearest);
  }
  return decision;
}

/// Whether all that it says of the outputs is which of two is greater.
bool onlyRanks(const vnnlib::Property &property) {
  return std::ranges::all_of(property.constraints, [&](const vnnlib::Constraint &constraint) {
    const std::span terms = property.outputTerms(constraint);
    const auto isExactly = [](Number x, double value) { return x.value == value && x.error == 0; };
    return !constraint.readsOutputs() ||
           (terms.size() == 2 && constraint.inputs == 0 && property.products.empty() &&
            isExactly(constraint.constant, 0) && terms[0].weight.error == 0 &&
            isExactly(terms[1].weight, -terms[0].weight.value));
  });
}

std::vector<double> outputsAt(approx_verifier &verifier, const std::vector<double> &input,
                              const approx_options &given) {
  approx_options options{};
  options.device = given.device;
  options.memory = given.memory;
  std::vector<double> outputs(verifier.module.output_size, NAN);
  driveEval(verifier, {input.data(), APPROX_FLOAT64, 1, std::ssize(input), 0}, options,
            [&](const approx_eval_batch &batch) {
              if (batch.outputs)
                std::copy_n(batch.outputs, outputs.size(), outputs.begin());
            });
  return outputs;
}

} // namespace

Decider::Decider(approx_verifier &verifier, bool attacks)
    : verifier(verifier),
      pointPlan(verifier, {APPROX_METHOD_IBP, APPROX_PRECISION_F64, 0}, {}, {}, 1, 0),
      model(parseDescription(verifier.module.description)), types(model), attacks(attacks) {}

int64_t Decider::leastMemoryFor(const Problem &problem) const {
  const Plan plan = planFor(verifier, model, {}, problem);
  return leastMemory(verifier.module, needsOf({problem, types, plan, pointPlan, attacks}), 1);
}

// A witness in differences need not be one in floats, unless all of them are 0.
std::optional<Decision> Decider::decideTied(const Problem &problem, approx_options options,
                                            bool isBrief) const {
  approx_verifier tied = verifier;
  tied.prefix = APPROX_TIED_PREFIX;
  const int64_t inputs = verifier.module.input_size;
  if (!verifier.prefix.empty() || !hasProgram(tied, ProgramId::Eval))
    return std::nullopt;
  const std::optional<Problem> restated = [&] {
    const DefaultEnvironment environment;
    return inDifferences(problem, inputs);
  }();
  if (!restated)
    return std::nullopt;
  // Where inputs differ, either search may be far quicker, so each gets half of the time.
  const bool areCopies = differingInputs(problem, inputs) == 0;
  options.timeout /= areCopies ? 1 : 2;
  Decision decision = Decider(tied, attacks).search(*restated, options, isBrief);
  const bool isOver = areCopies || decision.verdict == APPROX_VERDICT_UNSAT ||
                      decision.common.ending == APPROX_ENDING_CANCELLED;
  if (!isOver)
    return std::nullopt;
  if (!decision.witness)
    return decision;
  std::vector<double> &point = decision.witness->input;
  for (int64_t first = 0; first < inputs / 2; ++first) {
    const int64_t second = inputs / 2 + first;
    if (!types.formatOf(second).roundWithin(point[first], point[first], point[first]))
      return std::nullopt;
    point[second] = point[first];
  }
  decision.witness->output = outputsAt(verifier, point, options);
  return decision;
}

Decision Decider::decide(const Problem &problem, const approx_options &options,
                         bool isBrief) const {
  const auto began = std::chrono::steady_clock::now();
  if (std::optional<Decision> decision = decideTied(problem, options, isBrief))
    return std::move(*decision);
  // A softmax keeps the order of its logits, but loosens bounds and flattens gradients. In an
  // engine it keeps only the winner.
  if (approx_verifier logits = verifier.forLabels();
      verifier.prefix.empty() && !logits.prefix.empty() && !model.isDeployed() &&
      onlyRanks(problem.property)) {
    Decision decision = Decider(logits, attacks).search(problem, options, isBrief);
    if (decision.witness)
      decision.witness->output = outputsAt(verifier, decision.witness->input, options);
    return decision;
  }
  return search(problem, withTimeLeft(options, began), isBrief);
}

Decision Decider::search(const Problem &problem, approx_options options, bool isBrief) const {
  constexpr int64_t kMostRoom = 256 * kMegabyte;
  const Plan plan = planFor(verifier, model, options, problem);
  const Search::Setting setting{problem, types, plan, pointPlan, attacks};
  const Needs needs = needsOf(setting);
  const int64_t limit = options.memory > 0 ? options.memory : usableMemory();
  const int64_t spare = limit - options.memory_held - leastMemory(verifier.module, needs, 1);
  const int64_t room = std::clamp<int64_t>(spare / 8, 0, kMostRoom);
  options.memory_held += room;
  Executor executor(verifier, options, needs);
  Search search(setting, executor, room);
  const Stopwatch watch;
  double nextReport = kProgressSeconds;
  const auto report = [&] {
    if (options.search_progress && watch.seconds() >= nextReport) {
      const approx_search_progress progress = progressOf(search, watch.seconds());
      options.search_progress(options.progress_context, &progress);
      nextReport = watch.seconds() + kProgressSeconds;
    }
    return 0;
  };
  executor.run({1, [&](Worker &worker) { branchAndBound(search, worker); }, report,
                [&] { search.frontier.close(); }, isBrief, isBrief});
  return decisionOf(search, watch.seconds());
}

} // namespace approx::runtime::verify
