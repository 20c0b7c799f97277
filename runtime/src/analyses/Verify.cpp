// Decides a VNN-LIB property: reads it, runs the search, and words the answer.
#include "analyses/Analyses.h"
#include "analyses/Decider.h"
#include "formats/File.h"
#include "formats/vnnlib/Assignment.h"
#include "numeric/Environment.h"
#include "search/EmptyRegion.h"
#include "support/Memory.h"

namespace approx::runtime {
namespace {

using namespace verify;

struct StoppedReading {
  approx_ending ending;
  std::string hash; ///< Empty if the file was not yet read.
};

Problem readProblem(const approx_verify_request &request, const approx_module &module,
                    const Description &model, Allowance &allowance, std::string &hash) {
  if (!request.path == !request.text)
    throw badInput("give the property's path or its text, and not both");
  const DefaultEnvironment environment;
  try {
    const Bytes bytes = request.path ? readFile(request.path, allowance) : Bytes{request.text, {}};
    hash = sha256OfSource(request.path, bytes.view);
    vnnlib::Property property =
        vnnlib::parseProperty(bytes.view, model, allowance, request.path ? request.path : "FILE");
    const std::vector<std::string> &networks = property.networks;
    if (request.network && !networks.empty() && std::ranges::count(networks, request.network) == 0)
      throw badInput("declares the network ", excerpt(networks.front()), ", and the model is for ",
                     excerpt(request.network), ". Give it under the declared name");
    return {std::move(property), module.input_size, allowance};
  } catch (const Error &error) {
    throw Error(error.status, concat(request.path ? printable(request.path) : "the property", ": ",
                                     error.what()));
  }
}

void deliverAnswer(const Problem &problem, const Decision &decision, const std::string &hash,
                   const Deliver<approx_verify_result> &deliver) {
  approx_verify_result result{};
  result.common = decision.common;
  result.verdict = decision.verdict;
  result.real_witness = decision.hasRealWitness;
  result.least_room = decision.leastRoom;
  result.cases = std::ssize(problem.property.formula.cases);
  result.boxes = decision.progress.subproblems;
  result.property_sha256 = hash.c_str();
  result.search = decision.progress;
  result.open_boxes = decision.progress.open_subproblems;
  result.proved_share = decision.progress.proved_share;
  std::string assignment;
  std::vector<approx_variable> variables;
  if (const std::optional<Witness> &witness = decision.witness) {
    assignment = vnnlib::spellAssignment(problem.property, witness->input, witness->output);
    result.witness = witness->input.data();
    result.output = witness->output.data();
    result.assignment = assignment.c_str();
    for (const vnnlib::Variable &variable : problem.property.variables) {
      const std::span values = vnnlib::valuesOf(variable, witness->input, witness->output);
      variables.push_back({variable.name.c_str(), values.data(), std::ssize(values)});
    }
    result.variables = variables.data();
    result.variable_count = std::ssize(variables);
  } else {
    const DefaultEnvironment environment;
    result.empty_region = decision.verdict == APPROX_VERDICT_UNSAT && hasEmptyRegion(problem);
  }
  deliver(result);
}

} // namespace

void driveVerify(approx_verifier &verifier, const approx_verify_request &request,
                 const approx_options &given, const Deliver<approx_verify_result> &deliver) try {
  const auto began = std::chrono::steady_clock::now();
  if (given.shards > 1)
    throw badInput("shard: a property is one query, and cannot be shared out");
  const Decider decider(verifier, request.no_attack == 0);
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
  const Problem problem = readProblem(request, verifier.module, decider.model, allowance, hash);

  approx_options options = withTimeLeft(given, began);
  options.memory_held = allowance.spent();
  deliverAnswer(problem, decider.decide(problem, options), hash, deliver);
} catch (const StoppedReading &stop) {
  approx_verify_result result{};
  result.common = {0, stop.ending, "none", "cpu"};
  result.verdict = verdictAfter(stop.ending);
  result.open_boxes = 1; // The whole region.
  result.search = kNoProgress;
  result.property_sha256 = stop.hash.c_str();
  deliver(result);
}

} // namespace approx::runtime
