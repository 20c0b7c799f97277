#include "analyses/bounds/Plan.h"

#include "exec/Policy.h"
#include "spec/Region.h"
#include "support/Error.h"
#include "support/Json.h"

namespace approx::runtime {
namespace {

/// A run that is stopped gives nothing, so under a timeout a short one goes first.
std::vector<int> stepsOfRuns(int asked, bool hasTimeout) {
  constexpr int kGrowth = 6;
  std::vector<int> steps{asked > 0 ? asked : kDefaultSteps};
  while (hasTimeout && steps.front() >= 2 * kGrowth)
    steps.insert(steps.begin(), steps.front() / kGrowth);
  return steps;
}

void checkEffort(const approx_effort &effort) {
  if (effort.method != APPROX_METHOD_AUTO && !boundsOutputs(effort.method))
    throw badInput(effort.method, " is not an approx_method that bounds outputs");
  if (effort.precision < APPROX_PRECISION_AUTO || effort.precision > APPROX_PRECISION_F64)
    throw badInput(effort.precision, " is not an approx_precision");
  if (!takesSteps(effort.method, effort.steps))
    throw badInput("steps: must be positive, and are only for the method alpha-crown");
}

approx_method methodFor(const approx_verifier &verifier, int64_t varying) {
  // At a point of a deep network, IBP goes on to a precise chain, which no other method matches.
  if (varying == 0 && hasProgram(verifier, ProgramId::Enclose))
    return APPROX_METHOD_IBP;
  const approx_method cheapest =
      cheapestMethod(Use::Reported, verifier.module.input_size, varying,
                     parseDescription(verifier.module.description).neurons);
  for (const approx_method method : {cheapest, APPROX_METHOD_CROWN, APPROX_METHOD_FORWARD})
    if (!isLeftOut(verifier, method))
      return method;
  return APPROX_METHOD_IBP;
}

} // namespace

// Without IBP's program it is the whole analysis that is missing.
bool isLeftOut(const approx_verifier &verifier, approx_method method) {
  if (method == APPROX_METHOD_COMPLETE)
    return isLeftOut(verifier, APPROX_METHOD_ZONOTOPE) ||
           isLeftOut(verifier, APPROX_METHOD_ALPHA_CROWN);
  const Method &facts = kMethods[method];
  return hasProgram(verifier, ProgramId::Ibp) && method != APPROX_METHOD_IBP &&
         (!hasProgram(verifier, facts.program) ||
          (facts.needsCrown() && !hasProgram(verifier, ProgramId::Crown)));
}

void checkCompiled(const approx_verifier &verifier, approx_method method) {
  if (!isLeftOut(verifier, method))
    return;
  const bool isComplete = method == APPROX_METHOD_COMPLETE;
  throw badInput("this verifier was compiled without the method \"",
                 isComplete ? kCompleteName : methodName(method), "\". Compile the model again ",
                 isComplete ? "without" : "with it among", " --methods");
}

Plan::Plan(const approx_verifier &verifier, const approx_effort &asked,
           const approx_options &options, const approx_region &region, int64_t queries,
           int64_t forms)
    : verifier(verifier), queries(queries),
      formsPerRun(std::min(forms, formsThatFit(verifier.module.output_size))),
      alsoIbp(asked.method == APPROX_METHOD_AUTO && forms > 0) {
  checkEffort(asked);
  method = asked.method == APPROX_METHOD_AUTO ? methodFor(verifier, mostPerturbed(region, queries))
                                              : static_cast<approx_method>(asked.method);
  checkCompiled(verifier, method);
  if (kMethods[method].optimises())
    steps = stepsOfRuns(asked.steps, options.timeout > 0);
  precision = static_cast<approx_precision>(asked.precision);
  if (hasProgram(verifier, ProgramId::Ibp) &&
      !hasProgram(verifier, ProgramId::Ibp, APPROX_PRECISION_F32)) {
    if (precision == APPROX_PRECISION_F32)
      throw badInput("precision: the model has a weight beyond float32's range. Use f64 or auto");
    precision = APPROX_PRECISION_F64;
  }
}

void Plan::expectMargins() {
  const int64_t outputs = verifier.module.output_size;
  hasManyMargins = outputs > APPROX_MANY_OUTPUTS && formsPerRun == formsThatFit(outputs);
  if (marginsProgram(method, 2 * outputs))
    precision = APPROX_PRECISION_F64;
}

Program Plan::marginsProgram(approx_method run, int64_t forms) const {
  const ProgramId id = kMethods[run].margins;
  const bool pays = hasManyMargins && forms > formsPerRun;
  return pays && hasProgram(verifier, id) ? programOf(verifier, id) : Program{};
}

void Plan::addTo(Needs &needs, approx_method run) const {
  for (const approx_precision in : {APPROX_PRECISION_F32, APPROX_PRECISION_F64})
    if (precision == in || precision == APPROX_PRECISION_AUTO)
      needs.add(program(run, in), formsPerRun);
  needs.add(marginsProgram(run, INT64_MAX));
}

Needs Plan::needs() const {
  Needs needs{.makesRows = method != APPROX_METHOD_IBP || formsPerRun > 0,
              .mostWorkers = queries,
              .hasParts = kMethods[method].propagation == Propagation::Backward};
  addTo(needs, method);
  if (kMethods[method].needsCrown() || isPaced)
    addTo(needs, APPROX_METHOD_CROWN);
  if (method != APPROX_METHOD_IBP)
    addTo(needs, APPROX_METHOD_IBP);
  const double passes = needs.makesRows ? kTypicalRows * (steps.empty() ? 1 : steps.back()) : 1;
  needs.work = passes * static_cast<double>(queries) * static_cast<double>(needs.programs[0]->work);
  return needs;
}

} // namespace approx::runtime
