#include "analyses/bounds/Plan.h"

#include "spec/Region.h"
#include "support/Error.h"
#include "support/Json.h"
#include "support/Names.h"

namespace approx::runtime {
namespace {

/// Some methods are options of another's program.
const char *programStem(approx_method method, bool hasForms) {
  switch (method) {
  case APPROX_METHOD_IBP:
    return hasForms ? "ibp-objective" : "ibp";
  case APPROX_METHOD_FORWARD:
    return "zonotope";
  case APPROX_METHOD_FAST_LIN:
    return "crown";
  default:
    return kMethodNames[method];
  }
}

/// A run that is stopped gives nothing, so under a timeout a short one goes first.
std::vector<int> stepsOfRuns(int asked, bool hasTimeout) {
  constexpr int kDefaultSteps = 20;
  constexpr int kGrowth = 6;
  std::vector<int> steps{asked > 0 ? asked : kDefaultSteps};
  while (hasTimeout && steps.front() >= 2 * kGrowth)
    steps.insert(steps.begin(), steps.front() / kGrowth);
  return steps;
}

void checkEffort(const approx_effort &effort) {
  if (effort.method < APPROX_METHOD_AUTO || effort.method > APPROX_METHOD_ALPHA_CROWN)
    throw badInput(effort.method, " is not an approx_method that bounds outputs");
  if (effort.precision < APPROX_PRECISION_AUTO || effort.precision > APPROX_PRECISION_F64)
    throw badInput(effort.precision, " is not an approx_precision");
  if (effort.steps < 0 || (effort.steps > 0 && effort.method != APPROX_METHOD_ALPHA_CROWN))
    throw badInput("steps: must be positive, and are only for the method alpha-crown");
}

} // namespace

const char *methodName(int32_t method) {
  return method == APPROX_METHOD_AUTO ? "none" : kMethodNames[method];
}

int64_t formsThatFit(int64_t outputs) {
  constexpr int64_t kMostCoefficients = 1 << 20;
  return std::clamp<int64_t>(kMostCoefficients / outputs, 1, approx_bounds_rows(outputs));
}

// Going forward costs a pass for each input that varies, and going back two for each unstable
// neuron. Back-substitution is tighter, so it is kept until it is far dearer.
approx_method cheapestMethod(const approx_module &module, int64_t perturbed) {
  constexpr int64_t kManyNeurons = 20'000;
  constexpr int64_t kNeuronsPerInput = 500;
  const int64_t neurons = parseDescription(module.description).neurons;
  return neurons >= kManyNeurons && neurons >= kNeuronsPerInput * perturbed ? APPROX_METHOD_FORWARD
                                                                            : APPROX_METHOD_CROWN;
}

Plan::Plan(const approx_verifier &verifier, const approx_effort &asked,
           const approx_options &options, const approx_region &region, int64_t queries,
           int64_t forms)
    : verifier(verifier), queries(queries),
      formsPerRun(std::min(forms, formsThatFit(verifier.module.output_size))),
      alsoIbp(asked.method == APPROX_METHOD_AUTO && forms > 0) {
  checkEffort(asked);
  method = asked.method == APPROX_METHOD_AUTO
               ? cheapestMethod(verifier.module, mostPerturbed(region, queries))
               : static_cast<approx_method>(asked.method);
  if (method == APPROX_METHOD_ALPHA_CROWN)
    steps = stepsOfRuns(asked.steps, options.timeout > 0);
  precision = static_cast<approx_precision>(asked.precision);
  if (verifier.find("ibp.f64") && !verifier.find("ibp.f32")) {
    if (precision == APPROX_PRECISION_F32)
      throw badInput("precision: the model has a weight beyond float32's range. Use f64 or auto");
    precision = APPROX_PRECISION_F64;
  }
}

const approx_program &Plan::program(approx_method run, approx_precision in) const {
  const approx_module &module = verifier.module;
  const bool isPlainIbp = run == APPROX_METHOD_IBP && formsPerRun == 0;
  const char *stem = programStem(run, formsPerRun > 0);
  return verifier.program(concat(stem, in == APPROX_PRECISION_F32 ? ".f32" : ".f64"),
                          2 * module.input_size + APPROX_BOUNDS_OPTIONS,
                          2 * module.output_size +
                              (isPlainIbp ? 0 : approx_bounds_rows(module.output_size)));
}

void Plan::expectMargins() {
  const int64_t outputs = verifier.module.output_size;
  hasManyMargins = outputs > APPROX_MANY_OUTPUTS && formsPerRun == formsThatFit(outputs);
  if (marginsProgram(method, 2 * outputs))
    precision = APPROX_PRECISION_F64;
}

const approx_program *Plan::marginsProgram(approx_method run, int64_t forms) const {
  constexpr int64_t kMostRuns = 4;
  if (!hasManyMargins || forms <= kMostRuns * formsPerRun)
    return nullptr;
  const approx_module &module = verifier.module;
  const std::string name = concat("margins.", programStem(run, false));
  if (!verifier.find(name))
    return nullptr;
  return &verifier.program(name, 2 * module.input_size + APPROX_BOUNDS_OPTIONS + module.output_size,
                           4 * module.output_size);
}

Needs Plan::needs() const {
  Needs needs{.programs = {},
              .makesRows = method != APPROX_METHOD_IBP || formsPerRun > 0,
              .mostWorkers = queries,
              .extraArguments = formsPerRun * verifier.module.output_size,
              .hasParts = method >= APPROX_METHOD_FAST_LIN};
  const bool usesCrown = method == APPROX_METHOD_ZONOTOPE || method == APPROX_METHOD_ALPHA_CROWN;
  for (const approx_method run :
       {method, usesCrown ? APPROX_METHOD_CROWN : method, APPROX_METHOD_IBP}) {
    for (const approx_precision in : {APPROX_PRECISION_F32, APPROX_PRECISION_F64})
      if (precision == in || precision == APPROX_PRECISION_AUTO)
        needs.add(program(run, in));
    if (const approx_program *margins = marginsProgram(run, INT64_MAX))
      needs.add(*margins);
  }
  const double passes = needs.makesRows ? kTypicalRows * (steps.empty() ? 1 : steps.back()) : 1;
  needs.work = passes * static_cast<double>(queries) * static_cast<double>(needs.programs[0]->work);
  return needs;
}

} // namespace approx::runtime
