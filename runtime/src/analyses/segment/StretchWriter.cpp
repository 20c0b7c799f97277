#include "analyses/segment/StretchWriter.h"

#include "exec/Policy.h"
#include "support/Rows.h"

namespace approx::runtime {

StretchWriter::StretchWriter(const approx_verifier &verifier, const SegmentProblem &problem,
                             bool withSymbols)
    : problem(problem), isGeneral(withSymbols || problem.spec || !problem.refines()),
      finalActivation(!isGeneral && hasProgram(verifier, ProgramId::FinalActivation)
                          ? programOf(verifier, ProgramId::FinalActivation)
                          : Program{}),
      program(programOf(verifier, isGeneral ? ProgramId::SegmentGeneral : ProgramId::Segment)),
      isDeep(program.takes(Field::Exact)) {}

void StretchWriter::write(const Subject &subject, Element element, int64_t pass,
                          SegmentRecord record) const {
  const Span shares =
      problem.route.writeLeg(subject.index, element.span, record.from(), record.to());
  record.reset(shares.begin, shares.end, subject.label);
  record.setInteger(Field::Exact, problem.route.isExact());
  if (!problem.spreads.empty())
    record.setReal(Field::Spread, problem.spreads[subject.index]);
  if (problem.usesThresholds() && !finalActivation)
    copyRow(problem.request.threshold, subject.index, record.threshold());
  for (int64_t output = 0; finalActivation && !subject.levels.empty() && output < program.outputs;
       ++output) {
    const Levels levels = subject.levels[subject.levels.size() == 1 ? 0 : output];
    record.low()[output] = levels.low;
    record.high()[output] = levels.high;
  }
  if (isDeep && problem.refines() && element.grain.notable == 0)
    element.grain.notable = std::max(
        kNotableOnSegment * (element.grain.isRerun ? length(element.span) : 1), kNotableAtPoint);
  element.grain.hasBands = problem.request.method == APPROX_SEGMENT_ZONOTOPE;
  element.grain.measureFrom = pass == 0 ? element.grain.measureFrom : Grain::kNever;
  record.set(element.grain);
  if (problem.spec)
    problem.spec->write(pass, record);
}

} // namespace approx::runtime
