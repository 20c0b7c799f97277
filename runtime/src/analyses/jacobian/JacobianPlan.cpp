#include "analyses/jacobian/JacobianPlan.h"

#include "exec/Policy.h"
#include "support/Error.h"
#include "support/Json.h"

namespace approx::runtime {
namespace {

bool goesForward(approx_method method) {
  return method == APPROX_METHOD_RECURJAC_F0 || method == APPROX_METHOD_RECURJAC_F1;
}

Program slopesProgram(const approx_verifier &verifier) {
  if (!hasProgram(verifier, ProgramId::Slopes)) {
    const Description model = parseDescription(verifier.module.description);
    if (model.isDeployed())
      throw badInput("an engine's rounding has no derivative to bound. Compile the model without "
                     "--arithmetic=deployed");
    if (!model.roundsAt.empty())
      throw badInput("the model's node ", quoteJson(model.roundsAt),
                     " rounds to a narrower type or makes a discrete choice, so the model moves in "
                     "steps and has no derivative "
                     "to bound. Export it without that node");
  }
  return programOf(verifier, ProgramId::Slopes);
}

} // namespace

JacobianPlan::JacobianPlan(const approx_verifier &verifier, int32_t asked, int64_t rows,
                           Wanted wanted)
    : verifier(verifier), rows(rows), wanted(wanted), slopes(slopesProgram(verifier)) {
  if (asked != APPROX_METHOD_AUTO && !boundsDerivatives(asked))
    throw badInput("method: must be one that bounds derivatives: auto, fast-lip, recurjac, "
                   "recurjac-f0, recurjac-f1 or linear");
  cotangent = programOf(verifier, ProgramId::Cotangent);
  cotangentSum = programOf(verifier, ProgramId::CotangentSum);
  tangent = programOf(verifier, ProgramId::Tangent);
  if (hasProgram(verifier, ProgramId::Allowance))
    allowance = programOf(verifier, ProgramId::Allowance);
  if (hasProgram(verifier, ProgramId::TangentHead)) {
    tangentHead = programOf(verifier, ProgramId::TangentHead);
    cotangentHead = programOf(verifier, ProgramId::CotangentHead);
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
  return static_cast<double>(runsOf(method)) * neurons * static_cast<double>(tangent.work());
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
  Needs needs{.makesRows = true, .mostWorkers = queries, .hasParts = true};
  needs.add(slopes);
  needs.add(cotangent, hasDirection ? 2 : 0);
  needs.add(allowance);
  int64_t entries = rows * (hasDirection ? 1 : inputs);
  int64_t runs = 1;
  for (const approx_method method : methods) {
    runs += runsOf(method);
    if (!goesForward(method) && wanted == Wanted::Sum)
      needs.add(cotangentSum);
    if (!goesForward(method))
      continue;
    needs.add(tangent, std::min(2 * rows, formsThatFit(outputs)));
    if (hasHead() && method == APPROX_METHOD_RECURJAC_F1) {
      needs.add(cotangentHead);
      entries += rows * tangent.inputs;
    } else if (hasHead()) {
      needs.add(tangentHead);
    }
  }
  needs.bytesPerQuery = 512 + 16 * (entries + rows + cotangent.derivatives + inputs + outputs);
  needs.work =
      kTypicalRows * static_cast<double>(queries * runs) * static_cast<double>(slopes.work());
  return needs;
}

} // namespace approx::runtime
