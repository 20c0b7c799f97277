#include "Drivers/Bounds/Bounder.h"

#include "Drivers/Bounds/Region.h"

#include <cfloat>
#include <cmath>

namespace approx::runtime {
namespace {

template <typename Test>
Questions those(Questions questions, const Test &test) {
  std::erase_if(questions, [&](const Question *question) { return !test(*question); });
  return questions;
}

bool isOnTrack(const Question &question) { return question.ending == APPROX_ENDING_DONE; }

/// Whether a limit left some of its rows without a bound.
bool isLeftOpen(const Question &question) {
  return !isOnTrack(question) &&
         (std::ranges::count(question.lower, -HUGE_VAL) > 0 ||
          (!question.onlyLower && std::ranges::count(question.upper, HUGE_VAL) > 0));
}

bool isBlurredPoint(const Question &question) {
  constexpr double kSharp = 0x1p-16;
  if (question.precision != APPROX_PRECISION_F64 || !isOnTrack(question) ||
      !isPoint(*question.region, question.query))
    return false;
  const bool hasRows = !question.rows.empty();
  const std::vector<double> &lower = hasRows ? question.outputLower : question.lower;
  const std::vector<double> &upper = hasRows ? question.outputUpper : question.upper;
  double width = 0;
  double size = DBL_MIN;
  for (size_t i = 0; i < lower.size(); ++i) {
    width += upper[i] - lower[i];
    size += std::abs(lower[i] + upper[i]);
  }
  return !std::isfinite(width) || width > kSharp * size;
}

} // namespace

void Bounder::bound(approx_method method, const Questions &questions) {
  const approx_ending ending = supervisor.ending();
  for (Question *question : questions) {
    question->begin(plan.verifier.module.output_size);
    question->ending = ending;
  }
  if (questions.empty() || ending != APPROX_ENDING_DONE)
    return;

  const bool optimises = method == APPROX_METHOD_ALPHA_CROWN;
  const approx_method first = optimises ? APPROX_METHOD_CROWN : method;
  if (questions.front()->precision == APPROX_PRECISION_AUTO)
    runChoosingPrecision(first, questions);
  else
    runner.run(first, questions);
  for (size_t i = 0; optimises && i < plan.steps.size(); ++i)
    runner.run(method, those(questions, isOnTrack), plan.steps[i]);

  if (method == APPROX_METHOD_IBP)
    sharpenPoints(questions);
  else if (plan.alsoIbp)
    alsoRun(APPROX_METHOD_IBP, questions);
  runner.runLastResort(those(questions, isLeftOpen));
}

void Bounder::alsoRun(approx_method method, const Questions &questions) {
  std::vector<approx_effort> ran;
  for (const Question *question : questions)
    ran.push_back(question->ran);
  runner.run(method, questions);
  for (size_t i = 0; i < ran.size(); ++i)
    questions[i]->ran = ran[i].method != 0 ? ran[i] : questions[i]->ran;
}

// A box multiplies its rounding errors by |W| at each layer, which about 15 layers make useless.
void Bounder::sharpenPoints(const Questions &questions) {
  const Questions blurred = those(questions, isBlurredPoint);
  if (blurred.empty() || !plan.verifier.find("zonotope.f64") ||
      !runner.admit(APPROX_METHOD_ZONOTOPE, APPROX_PRECISION_F64))
    return;
  alsoRun(APPROX_METHOD_ZONOTOPE, blurred);
  for (Question *question : blurred)
    if (question->ending == APPROX_ENDING_MEMORY) // IBP itself has finished.
      question->ending = APPROX_ENDING_DONE;
}

void Bounder::runChoosingPrecision(approx_method method, const Questions &questions) {
  // While most questions need float64, float32 is tried again only now and then.
  constexpr int64_t kQuestionsPerRetry = 64;
  const bool skipsF32 =
      (2 * redoneInF64 > triedInF32 && straightToF64 < kQuestionsPerRetry * redoneInF64) ||
      std::ranges::all_of(questions,
                          [](const Question *q) { return isPoint(*q->region, q->query); });
  for (Question *question : questions)
    question->precision = skipsF32 ? APPROX_PRECISION_F64 : APPROX_PRECISION_F32;
  runner.run(method, questions);
  (skipsF32 ? straightToF64 : triedInF32) += std::ssize(questions);
  if (skipsF32)
    return;

  if (!rounding || !std::isfinite(*rounding))
    rounding = measureRounding(method, *questions.front());
  const Questions coarse = those(questions, [&](const Question &question) {
    const double width = question.meanWidth();
    const bool isSharp = std::isfinite(width) && width >= kRoundingsPerWidth * *rounding;
    return isOnTrack(question) && !isSharp;
  });
  for (Question *question : coarse)
    question->precision = APPROX_PRECISION_F64;
  runner.run(method, coarse);
  redoneInF64 += std::ssize(coarse);
}

double Bounder::measureRounding(approx_method method, const Question &question) {
  std::vector<double> center(plan.verifier.module.input_size);
  writeCenter(*question.region, question.query, center);
  const approx_region point = regionAt(center);
  Question probe = question;
  probe.region = &point;
  probe.begin(plan.verifier.module.output_size);
  runner.run(method, {&probe});
  return probe.meanWidth();
}

} // namespace approx::runtime
