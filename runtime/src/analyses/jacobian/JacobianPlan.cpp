#include "analyses/jacobian/JacobianPlan.h"

#include "analyses/bounds/Plan.h"
#include "support/Error.h"
#include "support/Json.h"
#include "support/Text.h"

namespace approx::runtime {
namespace {

bool goesForward(approx_method method) {
  return method == APPROX_METHOD_RECURJAC_F0 || method == APPROX_METHOD_RECURJAC_F1;
}

const approx_program &slopesProgram(const approx_verifier &verifier) {
  const approx_program *slopes = verifier.find("slopes");
  if (const std::string node = slopes ? "" : parseDescription(verifier.module.description).roundsAt;
      !node.empty())
    throw badInput("the model's node ", quoteJson(node),
                   " rounds to a narrower type, so the model moves in steps and has no derivative "
                   "to bound. Export it without that cast");
  return verifier.program("slopes", 2 * verifier.module.input_size + APPROX_BOUNDS_OPTIONS,
                          slopes ? slopes->result_size : 0);
}

} // namespace

JacobianPlan::JacobianPlan(const approx_verifier &verifier, int32_t asked, int64_t rows,
                           Wanted wanted)
    : verifier(verifier), rows(rows), wanted(wanted), slopes(slopesProgram(verifier)) {
  if (asked != APPROX_METHOD_AUTO && !boundsDerivatives(asked))
    throw badInput("method: must be one that bounds derivatives: auto, fast-lip, recurjac, "
                   "recurjac-f0, recurjac-f1 or linear");
  const auto stage = [&](const char *name, int64_t inputs, int64_t outputs, int64_t more) {
    const int64_t arguments = 2 * inputs + APPROX_BOUNDS_OPTIONS + slopes.result_size;
    return Stage{&verifier.program(name, arguments, 2 * outputs + more), inputs, outputs};
  };
  const int64_t inputs = verifier.module.input_size;
  const int64_t outputs = verifier.module.output_size;
  const approx_program *head = verifier.find("tangent-head");
  const int64_t neck = head ? head->result_size / 2 : inputs;
  cotangent = stage("cotangent", outputs, inputs, approx_bounds_rows(inputs));
  cotangentSum = stage("cotangent-sum", outputs, 1, 0);
  tangent = stage("tangent", neck, outputs, approx_bounds_rows(outputs));
  if (verifier.find("allowance"))
    allowance = stage("allowance", inputs, outputs, 0);
  if (head) {
    tangentHead = stage("tangent-head", inputs, neck, 0);
    cotangentHead = stage("cotangent-head", neck, inputs, 0);
  }

  if (asked == APPROX_METHOD_AUTO && isFarCheaperForward()) {
    methods = {APPROX_METHOD_RECURJAC_F0};
  } else if (asked == APPROX_METHOD_AUTO) {
    methods = {APPROX_METHOD_LINEAR, APPROX_METHOD_RECURJAC};
    if (isCheap(APPROX_METHOD_RECURJAC_F0))
      methods.push_back(APPROX_METHOD_RECURJAC_F0);
    if (hasHead() && isCheap(APPROX_METHOD_RECURJAC_F1))
      methods.push_back(APPROX_METHOD_RECURJAC_F1);
  } else if (asked != APPROX_METHOD_FAST_LIP) {
    methods = {static_cast<approx_method>(asked)};
  }
}

int64_t JacobianPlan::runsOf(approx_method method) const {
  if (method == APPROX_METHOD_RECURJAC_F1 && hasHead())
    return tangent.inputs;
  if (goesForward(method))
    return wanted == Wanted::Product ? 1 : verifier.module.input_size;
  return rows;
}

// A run makes at most a pass for each neuron.
double JacobianPlan::mostWorkOf(approx_method method) const {
  const auto neurons = static_cast<double>(parseDescription(verifier.module.description).neurons);
  return static_cast<double>(runsOf(method)) * neurons * static_cast<double>(tangent.program->work);
}

bool JacobianPlan::isCheap(approx_method method) const {
  constexpr double kLittleWork = 0x1p28; // About 20 ms.
  return mostWorkOf(method) <= kLittleWork || runsOf(method) <= 2 * rows;
}

// Going backward is tighter, so it is given up only where a generator's pixels would take minutes.
bool JacobianPlan::isFarCheaperForward() const {
  constexpr double kMuchWork = 0x1p50;
  constexpr int64_t kRowsPerRun = 16;
  return rows >= kRowsPerRun * runsOf(APPROX_METHOD_RECURJAC_F0) &&
         mostWorkOf(APPROX_METHOD_LINEAR) >= kMuchWork;
}

Needs JacobianPlan::needs(int64_t queries) const {
  const int64_t inputs = verifier.module.input_size;
  const int64_t outputs = verifier.module.output_size;
  const bool hasDirection = wanted == Wanted::Product;
  Needs needs{.programs = {&slopes, cotangent.program},
              .makesRows = true,
              .mostWorkers = queries,
              .extraArguments = hasDirection ? 2 * inputs : 0,
              .hasParts = true};
  if (allowance.program)
    needs.add(*allowance.program);
  int64_t entries = rows * (hasDirection ? 1 : inputs);
  int64_t runs = 1;
  for (const approx_method method : methods) {
    runs += runsOf(method);
    if (!goesForward(method) && wanted == Wanted::Sum)
      needs.add(*cotangentSum.program);
    if (!goesForward(method))
      continue;
    needs.add(*tangent.program);
    needs.extraArguments =
        std::max(needs.extraArguments, std::min(2 * rows, formsThatFit(outputs)) * outputs);
    if (hasHead() && method == APPROX_METHOD_RECURJAC_F1) {
      needs.add(*cotangentHead.program);
      entries += rows * tangent.inputs;
    } else if (hasHead()) {
      needs.add(*tangentHead.program);
    }
  }
  needs.bytesPerQuery = 512 + 16 * (entries + rows + slopes.result_size + inputs + outputs);
  needs.work =
      kTypicalRows * static_cast<double>(queries * runs) * static_cast<double>(slopes.work);
  return needs;
}

} // namespace approx::runtime
