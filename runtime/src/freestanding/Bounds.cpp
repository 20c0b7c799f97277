// All the runtime of a freestanding library. It does for one query what `Worker` does for a batch,
// with the same rules for regions, forms and results.
#include "approx/freestanding.h"
#include "exec/Methods.h"
#include "freestanding/Call.h"
#include "numeric/Environment.h"
#include "spec/Forms.h"

// lib/Package/Freestanding.cpp defines the constants, and gives the functions the library's name.
extern "C" {
extern const int32_t approx_first_method;
extern const int32_t approx_method_bits; ///< One for each approx_method of --methods.
extern const int32_t approx_forms_per_run;
approx_bounds_function approx_compiled_bounds;
const char *approx_compiled_description() { return approx_compiled_module.description; }
}

namespace approx::freestanding {
namespace {

using namespace runtime;

const approx_module &model() { return approx_compiled_module; }

bool areFinite(const double *numbers, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    if (!std::isfinite(numbers[i]))
      return false;
  return true;
}

bool isRegion(const approx_query &query) {
  const bool isBox = query.lower && query.upper && !query.center && !query.eps;
  const bool isAround = query.center && query.eps && !query.lower && !query.upper;
  const bool isBall = query.norm == APPROX_NORM_1 || query.norm == APPROX_NORM_2;
  if (isBall ? !isAround : query.norm != APPROX_NORM_INF || !(isBox || isAround))
    return false;
  const int64_t inputs = model().input_size;
  const double *ends = isBox ? query.upper : query.eps;
  const int64_t endCount = isBall ? 1 : inputs;
  for (int64_t i = 0; i < endCount; ++i)
    if (ends[i] < (isBox ? query.lower[i] : 0))
      return false;
  return areFinite(isBox ? query.lower : query.center, inputs) && areFinite(ends, endCount);
}

/// Null unless the method was chosen.
const approx_program *programFor(int32_t method) {
  if (!boundsOutputs(method) || (approx_method_bits >> method & 1) == 0)
    return nullptr;
  for (int64_t i = 0; i < model().program_count; ++i)
    if (isSame(model().programs[i].name, programName(kMethods[method].program)))
      return &model().programs[i];
  return nullptr;
}

void writeRegion(const approx_query &query, const Call &call) {
  const bool isBall = query.norm != APPROX_NORM_INF;
  double *center = call.argument("center");
  double *radius = call.argument("radius");
  for (int64_t i = 0; i < model().input_size; ++i) {
    const Number input = query.lower ? centered({query.lower[i], query.upper[i]})
                                     : Number{query.center[i], isBall ? 0 : query.eps[i]};
    center[i] = input.value;
    radius[i] = input.error;
  }
  *call.argument("clip_low") = -HUGE_VAL;
  *call.argument("clip_high") = HUGE_VAL;
  *call.argument("ball") = isBall ? *query.eps : 0;
  call.setInteger("norm", normArgument(query.norm));
}

/// In a workspace of the stated size, the first run finishes. In a smaller one, back-substitution
/// goes in more parts, and then the neurons' symbols are dropped.
bool runUntilItFits(Call &call, const Method &method, int64_t forms) {
  call.setInteger("forms", forms);
  for (int symbols = 1; symbols >= (method.propagation == Propagation::Zonotope); --symbols)
    for (int64_t parts = 1; parts <= kCheapParts; parts *= 2) {
      const Switches switches = method.switches(forms, parts, symbols == 1);
      call.setInteger("parallel", switches.parallel);
      call.setInteger("symbols", switches.symbols);
      call.setInteger("parts", switches.parts);
      call.setInteger("hidden_parts", switches.hiddenParts);
      if (call.run())
        return true;
    }
  return false;
}

struct Bounds {
  void forget() const {
    for (int32_t i = 0; i < count; ++i) {
      if (lower)
        lower[i] = -HUGE_VAL;
      if (upper)
        upper[i] = HUGE_VAL;
    }
  }

  double *lower;
  double *upper;
  int32_t count;
};

bool boundOutputs(Call &call, const Method &method, Bounds bounds) {
  if (!runUntilItFits(call, method, 0))
    return false;
  const double *least = call.result("output_lower");
  const double *most = call.result("output_upper");
  for (int32_t i = 0; i < bounds.count; ++i) {
    raiseTo(bounds.lower[i], least[i]);
    cutTo(bounds.upper[i], most[i]);
  }
  return true;
}

bool boundRows(Call &call, const Method &method, const double *objective, Bounds bounds) {
  const int64_t outputs = model().output_size;
  const Forms order{bounds.count};
  double *coefficients = call.argument("objective");
  const double *most = call.result("bounds");
  for (int64_t first = 0; first < 2 * order.rows; first += approx_forms_per_run) {
    const int64_t forms = std::min<int64_t>(approx_forms_per_run, 2 * order.rows - first);
    for (int64_t i = 0; i < forms; ++i)
      for (int64_t j = 0; j < outputs; ++j)
        coefficients[i * outputs + j] =
            order.coefficient(first + i, objective[order.rowOf(first + i) * outputs + j]);
    if (!runUntilItFits(call, method, forms))
      return false;
    for (int64_t i = 0; i < forms; ++i)
      order.absorb(first + i, most[i], bounds.lower, bounds.upper);
  }
  return true;
}

// As a call, none of its arithmetic can move out of the default environment.
[[gnu::noinline]] approx_answer answer(const approx_query *query, Bounds bounds, char *workspace,
                                       size_t size) {
  const int64_t outputs = model().output_size;
  if (!query || !bounds.lower || !bounds.upper || !workspace || bounds.count < 1 ||
      (!query->objective && bounds.count != outputs))
    return APPROX_BAD_CALL;
  if (!isRegion(*query))
    return APPROX_BAD_REGION;
  if (query->objective && !areFinite(query->objective, bounds.count * outputs))
    return APPROX_BAD_OBJECTIVE;
  const int32_t method = query->method == APPROX_METHOD_AUTO ? approx_first_method : query->method;
  const approx_program *program = programFor(method);
  if (!program || !takesSteps(method, query->steps))
    return APPROX_BAD_METHOD;

  const int64_t forms = query->objective ? 2 * int64_t{bounds.count} : 0;
  Call call(model(), *program, std::min<int64_t>(forms, approx_forms_per_run), workspace,
            static_cast<int64_t>(std::min<size_t>(size, PTRDIFF_MAX)));
  if (!call.fits())
    return APPROX_NO_ROOM;
  writeRegion(*query, call);
  call.setInteger("steps", query->steps > 0 ? query->steps : kDefaultSteps);
  const bool finished = query->objective
                            ? boundRows(call, kMethods[method], query->objective, bounds)
                            : boundOutputs(call, kMethods[method], bounds);
  return finished ? APPROX_BOUNDED : APPROX_NO_ROOM;
}

} // namespace
} // namespace approx::freestanding

approx_answer approx_compiled_bounds(const approx_query *query, double *lower, double *upper,
                                     int32_t count, void *workspace, size_t workspace_size) {
  const approx::runtime::DefaultEnvironment environment;
  const approx::freestanding::Bounds bounds{lower, upper, count};
  bounds.forget();
  const approx_answer found =
      approx::freestanding::answer(query, bounds, static_cast<char *>(workspace), workspace_size);
  if (found != APPROX_BOUNDED)
    bounds.forget();
  return found;
}
