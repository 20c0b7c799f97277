#include "analyses/segment/Records.h"

#include "support/Rows.h"

namespace approx::runtime {
namespace {

const approx_program &programFor(const approx_verifier &verifier, bool isGeneral,
                                 bool hasFinalActivation) {
  const int64_t outputs = verifier.module.output_size;
  const int64_t common = 2 * verifier.module.input_size + outputs + 3;
  if (!isGeneral)
    return verifier.program("segment", common + (hasFinalActivation ? 2 * outputs : 0), 0);
  const int64_t sums = approx_segment_sums(outputs);
  return verifier.program("segment-general",
                          common + APPROX_SEGMENT_OPTIONS + 2 * sums * (1 + outputs), 0);
}

} // namespace

Records::Records(const approx_verifier &verifier, const SegmentProblem &problem, bool withSymbols)
    : problem(problem), isGeneral(withSymbols || problem.spec || !problem.refines()),
      finalActivation(!isGeneral && verifier.find("segment-ending")
                          ? &verifier.program("segment-ending", 1, 2)
                          : nullptr),
      program(programFor(verifier, isGeneral, finalActivation != nullptr)) {}

void Records::write(const Subject &subject, Element element, int64_t pass,
                    std::span<double> record) const {
  const auto take = [&](int64_t count) {
    const std::span<double> part = record.first(count);
    record = record.subspan(count);
    return part;
  };
  const int64_t outputs = problem.module.output_size;
  const Span shares =
      problem.route.writeLeg(subject.index, element.span, take(2 * problem.module.input_size));
  std::ranges::fill(record, 0);
  const std::span<double> thresholds = take(outputs);
  if (problem.usesThresholds() && !finalActivation)
    copyRow(problem.request.threshold, subject.index, thresholds);
  const double stretch[] = {shares.begin, shares.end, static_cast<double>(subject.label)};
  std::ranges::copy(stretch, take(3).begin());

  for (int64_t output = 0; finalActivation && !subject.levels.empty() && output < outputs;
       ++output) {
    const Levels levels = subject.levels[subject.levels.size() == 1 ? 0 : output];
    record[output] = levels.low;
    record[outputs + output] = levels.high;
  }
  if (!isGeneral)
    return;
  const std::span<double> options = take(APPROX_SEGMENT_OPTIONS);
  options[APPROX_SEGMENT_BOX_FROM] = element.grain.boxFrom;
  options[APPROX_SEGMENT_BANDS] =
      problem.request.method == APPROX_SEGMENT_ZONOTOPE ? 1 : -element.grain.notable;
  options[APPROX_SEGMENT_MEASURE_FROM] = pass == 0 ? element.grain.measureFrom : Grain::kNever;
  if (problem.spec)
    problem.spec->write(pass, record);
}

} // namespace approx::runtime
