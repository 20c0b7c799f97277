#include "Drivers/Bounds/Runner.h"

#include "Drivers/Bounds/Region.h"
#include "Support/Error.h"

namespace approx::runtime {

void Runner::run(approx_method method, const Questions &questions, int steps) {
  runEachPrecision({method, APPROX_PRECISION_AUTO, steps}, questions);
}

bool Runner::admit(approx_method method, approx_precision precision) {
  return supervisor.device.admit(lane, plan.program(method, precision));
}

void Runner::runLastResort(const Questions &questions) {
  runEachPrecision({APPROX_METHOD_IBP, APPROX_PRECISION_AUTO, 0, true}, questions);
}

void Runner::runEachPrecision(Pass pass, const Questions &questions) {
  if (pass.method == APPROX_METHOD_ZONOTOPE && !zonotopesFit)
    pass.method = APPROX_METHOD_FAST_LIN;
  for (const Question *question : questions)
    pass.mostForms = std::max(pass.mostForms, question->forms());
  chooseMargins(pass);
  for (const approx_precision precision : {APPROX_PRECISION_F32, APPROX_PRECISION_F64}) {
    pass.precision = precision;
    for (int64_t first = 0; first < pass.mostForms;
         first += std::max<int64_t>(formsPerRun(pass), 1)) {
      Questions left = questions;
      std::erase_if(left, [&](const Question *question) {
        return question->precision != precision || (first > 0 && first >= question->forms());
      });
      if (pass.wasStopped || left.empty()) {
        for (Question *question : left)
          question->ending = supervisor.ending();
        break;
      }
      runOnce(pass, left, first);
      while (!left.empty() && makeRoom(pass))
        runOnce(pass, left, first);
      for (Question *question : left)
        question->ending = APPROX_ENDING_MEMORY;
    }
  }
}

void Runner::chooseMargins(Pass &pass) {
  pass.margins = plan.marginsProgram(pass.method, pass.mostForms);
  if (pass.margins && !supervisor.device.admit(lane, *pass.margins))
    pass.margins = nullptr;
}

void Runner::runOnce(Pass &pass, Questions &questions, int64_t first) {
  const int64_t outputs = plan.verifier.module.output_size;
  Batch &batch = batchFor(pass);
  const int64_t inputs = plan.verifier.module.input_size;
  const bool hasSlopes = plan.keepsSlopes && pass.method != APPROX_METHOD_IBP &&
                         pass.method != APPROX_METHOD_ALPHA_CROWN;
  batch.reset(std::ssize(questions), 0, pass.margins ? 0 : plan.formsPerRun * outputs,
              hasSlopes ? plan.formsPerRun * inputs : 0);
  for (int64_t i = 0; i < batch.size(); ++i)
    writeRecord(pass, *questions[i], first, batch.arguments(i));
  if (pass.hasGrace)
    supervisor.runBatchInGrace(lane, batch);
  else
    supervisor.runBatch(lane, batch);

  const bool goesBackward = pass.method >= APPROX_METHOD_FAST_LIN;
  if (const approx_outcome &used = batch.outcome(0);
      goesBackward && used.progress == APPROX_FINISHED)
    parts.learn(supervisor.device, used.workspace - batch.program.least_workspace);

  Questions unfit;
  for (int64_t i = 0; i < batch.size(); ++i) {
    Question &question = *questions[i];
    const int64_t progress = batch.outcome(i).progress;
    if (progress == APPROX_FINISHED && pass.margins) {
      question.absorbMargins(batch.results(i), outputs);
      question.ran = {pass.method, APPROX_PRECISION_F64, pass.steps};
    } else if (progress == APPROX_FINISHED) {
      const int64_t forms = formsFrom(pass, question, first);
      question.absorb(batch.results(i), outputs, first, forms);
      if (hasSlopes)
        question.keepSlopes(batch.results(i).subspan(batch.program.result_size, forms * inputs),
                            inputs, first);
      if (first + plan.formsPerRun >= question.forms())
        question.ran = {pass.method, pass.precision, pass.steps};
    } else if (progress == APPROX_WORKSPACE_FULL) {
      unfit.push_back(&question);
    } else if (progress == APPROX_STOPPED) {
      question.ending = supervisor.ending();
      pass.wasStopped = true;
    } else {
      throw brokenModule("made events while it bounded a region");
    }
  }
  questions = std::move(unfit);
}

int64_t Runner::formsPerRun(const Pass &pass) const {
  return pass.margins ? 2 * plan.verifier.module.output_size : plan.formsPerRun;
}

int64_t Runner::formsFrom(const Pass &pass, const Question &question, int64_t first) const {
  return std::min(formsPerRun(pass), question.forms() - first);
}

void Runner::writeRecord(const Pass &pass, const Question &question, int64_t first,
                         std::span<double> record) const {
  const approx_module &module = plan.verifier.module;
  writeRegion(*question.region, question.query, module.input_size, record);
  const int64_t forms = formsFrom(pass, question, first);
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
    options[APPROX_BOUNDS_OPTIONS + question.label] = 1;
    return;
  }
  for (int64_t i = 0; i < forms; ++i)
    question.writeForm(first + i, options.subspan(APPROX_BOUNDS_OPTIONS + i * module.output_size,
                                                  module.output_size));
}

bool Runner::makeRoom(Pass &pass) {
  Device &device = supervisor.device;
  const bool isZonotope = pass.method == APPROX_METHOD_ZONOTOPE;
  if (isZonotope || (pass.method == APPROX_METHOD_FORWARD && pass.hasSymbols)) {
    if (growForSymbols(device, lane))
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
  return parts.makeRoom(device, lane,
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
