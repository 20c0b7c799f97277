#include "analyses/bounds/Bounder.h"

#include "exec/Policy.h"
#include "spec/Region.h"

#include <cfloat>
#include <cmath>

namespace approx::runtime {
namespace {

template <typename Test>
Queries those(const Queries &queries, const Test &test) {
  Queries chosen;
  for (Query *query : queries)
    if (test(*query))
      chosen.push_back(query);
  return chosen;
}

bool isOnTrack(const Query &query) { return query.status == APPROX_ENDING_DONE; }

/// Whether a limit left some of its rows without a bound.
bool isLeftOpen(const Query &query) {
  return !isOnTrack(query) && (std::ranges::count(query.lower, -HUGE_VAL) > 0 ||
                               (!query.onlyLower && std::ranges::count(query.upper, HUGE_VAL) > 0));
}

/// Whether its outputs' bounds span over that share of their size.
bool isWiderThan(double share, const Query &query) {
  const bool hasRows = !query.rows.empty();
  const std::vector<double> &lower = hasRows ? query.outputLower : query.lower;
  const std::vector<double> &upper = hasRows ? query.outputUpper : query.upper;
  double width = 0;
  double size = DBL_MIN;
  for (size_t i = 0; i < lower.size(); ++i) {
    width += upper[i] - lower[i];
    size += std::abs(lower[i] + upper[i]);
  }
  return !std::isfinite(width) || width > share * size;
}

bool isBlurredPoint(const Query &query) {
  constexpr double kSharp = 0x1p-16;
  return query.precision == APPROX_PRECISION_F64 && isOnTrack(query) &&
         isPoint(*query.region, query.index) && isWiderThan(kSharp, query);
}

} // namespace

auto Bounder::atCenter(const Query &query, const auto &measure) {
  std::vector<double> center(plan.verifier.module.input_size);
  writeCenter(*query.region, query.index, center);
  const approx_region point = regionAt(center);
  Query probe = query;
  probe.region = &point;
  probe.begin(plan.verifier.module.output_size);
  return measure(probe);
}

void Bounder::bound(approx_method method, const Queries &queries) {
  const approx_ending status = worker.executor.status();
  for (Query *query : queries) {
    query->begin(plan.verifier.module.output_size);
    query->status = status;
  }
  if (queries.empty() || status != APPROX_ENDING_DONE)
    return;

  const bool optimises = kMethods[method].optimises();
  runFirst(optimises ? APPROX_METHOD_CROWN : method, queries);
  for (size_t i = 0; optimises && i < plan.steps.size(); ++i)
    run(method, those(queries, isOnTrack), plan.steps[i]);

  if (method == APPROX_METHOD_IBP)
    sharpenPoints(queries);
  else if (plan.alsoIbp)
    alsoRun(APPROX_METHOD_IBP, queries);
  // IBP is better than no answer, and so runs even for a moment after a stop.
  until = Until::Overdue;
  run(APPROX_METHOD_IBP, those(queries, isLeftOpen));
  until = Until::Stop;
}

void Bounder::improve(approx_method method, const Queries &queries, Until limit) {
  const Queries finished = those(queries, isOnTrack);
  for (Query *query : finished)
    query->precision = plan.precision;
  until = limit;
  if (!finished.empty())
    runFirst(method, finished);
  until = Until::Stop;
}

void Bounder::runFirst(approx_method method, const Queries &queries) {
  if (queries.front()->precision == APPROX_PRECISION_AUTO)
    runChoosingPrecision(method, queries);
  else
    run(method, queries);
}

void Bounder::run(approx_method method, const Queries &queries, int steps) {
  for (const approx_precision precision : {APPROX_PRECISION_F32, APPROX_PRECISION_F64}) {
    Queries left = those(queries, [&](const Query &query) { return query.precision == precision; });
    if (!left.empty() && (method != APPROX_METHOD_ZONOTOPE || zonotopesFit))
      left = worker.bound(passFor({method, precision, steps}, left), left);
    // Fast-Lin is the same relaxation, from the other end. Its slopes would not fit the bounds so
    // far.
    if (!left.empty() && method == APPROX_METHOD_ZONOTOPE && !plan.keepsSlopes &&
        worker.admit(plan.program(APPROX_METHOD_FAST_LIN, precision))) {
      zonotopesFit = parts.firstZonotopeHasSymbols = false;
      left = worker.bound(passFor({APPROX_METHOD_FAST_LIN, precision, 0}, left), left);
    }
    for (Query *query : left)
      query->status = APPROX_ENDING_MEMORY;
  }
}

Pass Bounder::passFor(approx_effort effort, const Queries &queries) {
  const auto method = static_cast<approx_method>(effort.method);
  const bool hasSlopes = plan.keepsSlopes && kMethods[method].givesSlopes();
  Pass pass{effort, plan.programId(method), parts, plan.formsPerRun, hasSlopes, until};
  if (!plan.hasManyMargins)
    return pass;
  const int64_t mostForms = std::ranges::max(queries, {}, &Query::forms)->forms();
  if (const Program margins = plan.marginsProgram(method, mostForms);
      margins && worker.admit(margins)) {
    pass.program = margins.id;
    pass.effort.precision = APPROX_PRECISION_F64;
  }
  return pass;
}

void Bounder::alsoRun(approx_method method, const Queries &queries) {
  std::vector<approx_effort> ran;
  for (const Query *query : queries)
    ran.push_back(query->ran);
  run(method, queries);
  for (size_t i = 0; i < ran.size(); ++i)
    queries[i]->ran = ran[i].method != 0 ? ran[i] : queries[i]->ran;
}

// A box multiplies its rounding errors by |W| at each layer, which about 15 layers make useless.
void Bounder::sharpenPoints(const Queries &queries) {
  const Queries blurred = those(queries, isBlurredPoint);
  const ProgramId id =
      hasProgram(plan.verifier, ProgramId::Enclose) ? ProgramId::Enclose : ProgramId::Zonotope;
  if (blurred.empty() || !hasProgram(plan.verifier, id) ||
      !worker.admit(programOf(plan.verifier, id)))
    return;
  if (id == ProgramId::Enclose) {
    worker.bound({{APPROX_METHOD_IBP, APPROX_PRECISION_F64, 0}, id, parts}, blurred);
    return;
  }
  alsoRun(APPROX_METHOD_ZONOTOPE, blurred);
  for (Query *query : blurred)
    if (query->status == APPROX_ENDING_MEMORY) // IBP itself has finished.
      query->status = APPROX_ENDING_DONE;
}

void Bounder::runChoosingPrecision(approx_method method, const Queries &queries) {
  // While most queries need float64, float32 is tried again only now and then.
  constexpr int64_t kQueriesPerRetry = 64;
  const bool isDear = kMethods[method].propagation == Propagation::Backward &&
                      plan.program(method, APPROX_PRECISION_F64).work() >= kLargeWork;
  const bool skipsF32 =
      (isDear && float32BlursPoints(*queries.front())) ||
      (2 * redoneInF64 > triedInF32 && straightToF64 < kQueriesPerRetry * redoneInF64) ||
      std::ranges::all_of(queries, [](const Query *q) { return isPoint(*q->region, q->index); });
  for (Query *query : queries)
    query->precision = skipsF32 ? APPROX_PRECISION_F64 : APPROX_PRECISION_F32;
  run(method, queries);
  (skipsF32 ? straightToF64 : triedInF32) += std::ssize(queries);
  if (skipsF32)
    return;

  if (!rounding || !std::isfinite(*rounding))
    rounding = measureRounding(method, *queries.front());
  const Queries coarse = those(queries, [&](const Query &query) {
    return isOnTrack(query) && !float32Serves(Use::Reported, query.meanWidth(), *rounding);
  });
  for (Query *query : coarse)
    query->precision = APPROX_PRECISION_F64;
  run(method, coarse);
  redoneInF64 += std::ssize(coarse);
}

// Then float32's own rounding makes most neurons unstable, so even measuring it costs a whole run.
bool Bounder::float32BlursPoints(const Query &query) {
  if (!blursPoints)
    blursPoints = atCenter(query, [&](Query &probe) {
      probe.precision = APPROX_PRECISION_F64;
      run(APPROX_METHOD_IBP, {&probe});
      return isWiderThan(1 / kF32OverF64, probe);
    });
  return *blursPoints;
}

double Bounder::measureRounding(approx_method method, const Query &query) {
  return atCenter(query, [&](Query &probe) {
    run(method, {&probe});
    return probe.meanWidth();
  });
}

} // namespace approx::runtime
