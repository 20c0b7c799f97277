// Decides a VNN-LIB property: reads it, runs the search, and words the answer.
#include "analyses/Analyses.h"
#include "exec/Budget.h"
#include "exec/Policy.h"
#include "formats/File.h"
#include "formats/vnnlib/Assignment.h"
#include "numeric/Environment.h"
#include "search/EmptyRegion.h"
#include "search/Search.h"
#include "support/Memory.h"

namespace approx::runtime {
namespace {

using namespace verify;

struct StoppedReading {
  approx_ending ending;
  std::string hash; ///< Empty if the file was not yet read.
};

approx_verdict verdictAfter(approx_ending stop) {
  return stop == APPROX_ENDING_TIMEOUT ? APPROX_VERDICT_TIMEOUT : APPROX_VERDICT_UNKNOWN;
}

Problem readProblem(const approx_verify_request &request, const approx_module &module,
                    const Description &model, Allowance &allowance, std::string &hash) {
  if (!request.path == !request.text)
    throw badInput("give the property's path or its text, and not both");
  const DefaultEnvironment environment;
  try {
    const Bytes bytes = request.path ? readFile(request.path, allowance) : Bytes{request.text, {}};
    hash = sha256OfSource(request.path, bytes.view);
    vnnlib::Property property = vnnlib::parseProperty(bytes.view, model, allowance);
    if (request.network && !property.network.empty() && property.network != request.network)
      throw badInput("declares the network ", excerpt(property.network), ", and the model is for ",
                     excerpt(request.network), ". Give it under the declared name");
    return {std::move(property), module.input_size, allowance};
  } catch (const Error &error) {
    throw Error(error.status, concat(request.path ? printable(request.path) : "the property", ": ",
                                     error.what()));
  }
}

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

void deliverAnswer(const Search &search, const std::string &hash,
                   const Deliver<approx_verify_result> &deliver) {
  const vnnlib::Property &property = search.setting.problem.property;
  approx_verify_result result{};
  result.common = {0, APPROX_ENDING_DONE, search.method, search.executor.device().name()};
  result.cases = std::ssize(property.formula.cases);
  result.boxes = search.boxes;
  result.property_sha256 = hash.c_str();
  std::string assignment;
  if (const std::optional<Witness> &witness = search.witness) {
    assignment = vnnlib::spellAssignment(property, witness->input, witness->output);
    result.verdict = APPROX_VERDICT_SAT;
    result.common.method = witness->method;
    result.witness = witness->input.data();
    result.output = witness->output.data();
    result.assignment = assignment.c_str();
  } else if (search.frontier.isProved()) {
    result.verdict = APPROX_VERDICT_UNSAT;
    const DefaultEnvironment environment;
    result.empty_region = hasEmptyRegion(search.setting.problem);
    result.proved_share = 1;
  } else {
    result.open_boxes = search.frontier.openBoxes();
    result.proved_share = search.frontier.provedShare();
    const approx_ending stop = search.executor.status();
    result.common.ending = stop != APPROX_ENDING_DONE ? stop : search.whyNoProof();
    result.verdict = verdictAfter(stop);
  }
  deliver(result);
}

} // namespace

void driveVerify(approx_verifier &verifier, const approx_verify_request &request,
                 const approx_options &given, const Deliver<approx_verify_result> &deliver) try {
  constexpr int64_t kMostRoom = 256 * kMegabyte;
  const auto began = std::chrono::steady_clock::now();
  if (given.shards > 1)
    throw badInput("shard: a property is one query, and cannot be shared out");
  const Description model = parseDescription(verifier.module.description);
  const InputTypes types(model);
  const int64_t limit = given.memory > 0 ? given.memory : usableMemory();
  Allowance allowance = Allowance::beforeAnalysis(limit, given.memory_held);
  std::string hash;
  const std::function<void()> watch = [&] {
    if (const approx_ending ending = limitReached(given, began))
      throw StoppedReading{ending, hash};
    if (given.progress && given.progress(given.progress_context, 0, 1) != 0)
      throw StoppedReading{APPROX_ENDING_CANCELLED, hash};
  };
  allowance.watch = &watch;
  const Problem problem = readProblem(request, verifier.module, model, allowance, hash);

  approx_options options = withTimeLeft(given, began);
  const Plan plan = planFor(verifier, model, options, problem);
  const Plan pointPlan(verifier, {APPROX_METHOD_IBP, APPROX_PRECISION_F64, 0}, options, {}, 1, 0);
  const Search::Setting setting{problem, types, plan, pointPlan, request.no_attack == 0};
  const Needs needs = needsOf(setting);
  const int64_t spare = limit - allowance.spent() - leastMemory(verifier.module, needs, 1);
  const int64_t room = std::clamp<int64_t>(spare / 8, 0, kMostRoom);
  options.memory_held = allowance.spent() + room;
  Executor executor(verifier, options, needs);
  Search search(setting, executor, room);
  executor.run({1, [&](Worker &worker) { branchAndBound(search, worker); }, [] { return 0; },
                [&] { search.frontier.close(); }});
  deliverAnswer(search, hash, deliver);
} catch (const StoppedReading &stop) {
  approx_verify_result result{};
  result.common = {0, stop.ending, "none", "cpu"};
  result.verdict = verdictAfter(stop.ending);
  result.open_boxes = 1; // The whole region.
  result.property_sha256 = stop.hash.c_str();
  deliver(result);
}

} // namespace approx::runtime
