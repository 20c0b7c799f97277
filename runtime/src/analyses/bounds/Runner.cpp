#include "analyses/bounds/Runner.h"

#include "spec/Region.h"
#include "support/Error.h"

namespace approx::runtime {

void Runner::run(approx_method method, const Queries &queries, int steps) {
  runEachPrecision({method, APPROX_PRECISION_AUTO, steps}, queries);
}

bool Runner::admit(approx_method method, approx_precision precision) {
  return supervisor.device.admit(worker, plan.program(method, precision));
}

void Runner::runLastResort(const Queries &queries) {
  runEachPrecision({APPROX_METHOD_IBP, APPROX_PRECISION_AUTO, 0, true}, queries);
}

void Runner::runEachPrecision(Pass pass, const Queries &queries) {
  if (pass.method == APPROX_METHOD_ZONOTOPE && !zonotopesFit)
    pass.method = APPROX_METHOD_FAST_LIN;
  for (const Query *query : queries)
    pass.mostForms = std::max(pass.mostForms, query->forms());
  chooseMargins(pass);
  for (const approx_precision precision : {APPROX_PRECISION_F32, APPROX_PRECISION_F64}) {
    pass.precision = precision;
    for (int64_t first = 0; first < pass.mostForms;
         first += std::max<int64_t>(formsPerRun(pass), 1)) {
      Queries left = queries;
      std::erase_if(left, [&](const Query *query) {
        return query->precision != precision || (first > 0 && first >= query->forms());
      });
      if (pass.wasStopped || left.empty()) {
        for (Query *query : left)
          query->status = supervisor.status();
        break;
      }
      runOnce(pass, left, first);
      while (!left.empty() && makeRoom(pass))
        runOnce(pass, left, first);
      for (Query *query : left)
        query->status = APPROX_ENDING_MEMORY;
    }
  }
}

void Runner::chooseMargins(Pass &pass) {
  pass.margins = plan.marginsProgram(pass.method, pass.mostForms);
  if (pass.margins && !supervisor.device.admit(worker, *pass.margins))
    pass.margins = nullptr;
}

void Runner::runOnce(Pass &pass, Queries &queries, int64_t first) {
  const int64_t outputs = plan.verifier.module.output_size;
  Batch &batch = batchFor(pass);
  const int64_t inputs = plan.verifier.module.input_size;
  const bool hasSlopes = plan.keepsSlopes && pass.method != APPROX_METHOD_IBP &&
                         pass.method != APPROX_METHOD_ALPHA_CROWN;
  batch.reset(std::ssize(queries), 0, pass.margins ? 0 : plan.formsPerRun * outputs,
              hasSlopes ? plan.formsPerRun * inputs : 0);
  for (int64_t i = 0; i < batch.size(); ++i)
    writeRecord(pass, *queries[i], first, batch.arguments(i));
  if (pass.hasGrace)
    supervisor.runBatchInGrace(worker, batch);
  else
    supervisor.runBatch(worker, batch);

  const bool goesBackward = pass.method >= APPROX_METHOD_FAST_LIN;
  if (const approx_outcome &used = batch.outcome(0);
      goesBackward && used.progress == APPROX_FINISHED)
    parts.learn(supervisor.device, used.workspace - batch.program.least_workspace);

  Queries unfit;
  for (int64_t i = 0; i < batch.size(); ++i) {
    Query &query = *queries[i];
    const int64_t progress = batch.outcome(i).progress;
    if (progress == APPROX_FINISHED && pass.margins) {
      query.absorbMargins(batch.results(i), outputs);
      query.ran = {pass.method, APPROX_PRECISION_F64, pass.steps};
    } else if (progress == APPROX_FINISHED) {
      const int64_t forms = formsFrom(pass, query, first);
      query.absorb(batch.results(i), outputs, first, forms);
      if (hasSlopes)
        query.keepSlopes(batch.results(i).subspan(batch.program.result_size, forms * inputs),
                         inputs, first);
      if (first + plan.formsPerRun >= query.forms())
        query.ran = {pass.method, pass.precision, pass.steps};
    } else if (progress == APPROX_WORKSPACE_FULL) {
      unfit.push_back(&query);
    } else if (progress == APPROX_STOPPED) {
      query.status = supervisor.status();
      pass.wasStopped = true;
    } else {
      throw brokenModule("made events while it bounded a region");
    }
  }
  queries = std::move(unfit);
}

int64_t Runner::formsPerRun(const Pass &pass) const {
  return pass.margins ? 2 * plan.verifier.module.output_size : plan.formsPerRun;
}

int64_t Runner::formsFrom(const Pass &pass, const Query &query, int64_t first) const {
  return std::min(formsPerRun(pass), query.forms() - first);
}

void Runner::writeRecord(const Pass &pass, const Query &query, int64_t first,
                         std::span<double> record) const {
  const approx_module &module = plan.verifier.module;
  writeRegion(*query.region, query.index, module.input_size, record);
  const int64_t forms = formsFrom(pass, query, first);
  const bool isZonotope = pass.method == APPROX_METHOD_ZONOTOPE;
  const std::span options = record.subspan(2 * module.input_size);
  options[APPROX_BOUNDS_ROWS] = static_cast<double>(forms);
  options[APPROX_BOUNDS_PARALLEL] = isZonotope || pass.method == APPROX_METHOD_FAST_LIN;
  options[APPROX_BOUNDS_SYMBOLS] = isZonotope || pass.method == APPROX_METHOD_FORWARD
                                       ? pass.hasSymbols
                                       : parts.firstSweepHasSymbols;
  options[APPROX_BOUNDS_PARTS] = static_cast<double>(isZonotope && forms == 0 ? 0 : parts.count());
  options[APPROX_BOUNDS_STEPS] = pass.steps;
  if (pass.margins) {
    std::ranges::fill(options.subspan(APPROX_BOUNDS_OPTIONS), 0);
    options[APPROX_BOUNDS_OPTIONS + query.label] = 1;
    return;
  }
  for (int64_t i = 0; i < forms; ++i)
    query.writeForm(first + i, options.subspan(APPROX_BOUNDS_OPTIONS + i * module.output_size,
                                               module.output_size));
}

bool Runner::makeRoom(Pass &pass) {
  Device &device = supervisor.device;
  const bool isZonotope = pass.method == APPROX_METHOD_ZONOTOPE;
  if (isZonotope || (pass.method == APPROX_METHOD_FORWARD && pass.hasSymbols)) {
    if (growForSymbols(device, worker))
      return true;
    if (!isZonotope) {
      pass.hasSymbols = false;
    } else if (admit(APPROX_METHOD_FAST_LIN, pass.precision)) {
      zonotopesFit = parts.firstSweepHasSymbols = false;
      pass.method = APPROX_METHOD_FAST_LIN; // The same relaxation, from the other end.
      chooseMargins(pass);
    }
    return pass.method != APPROX_METHOD_ZONOTOPE;
  }
  return parts.makeRoom(device, worker,
                        pass.method >= APPROX_METHOD_FAST_LIN &&
                            plan.verifier.module.input_size <= APPROX_FEW_INPUTS);
}

Batch &Runner::batchFor(const Pass &pass) {
  if (pass.margins)
    return batches.try_emplace(pass.margins, *pass.margins).first->second;
  Batch *&batch = chosen[{pass.method, pass.precision}];
  if (!batch) {
    const approx_program &program = plan.program(pass.method, pass.precision);
    batch = &batches.try_emplace(&program, program).first->second;
  }
  return *batch;
}

} // namespace approx::runtime
