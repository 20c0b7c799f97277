#include "exec/Programs.h"

#include "formats/Array.h"
#include "support/Json.h"

namespace approx::runtime {
namespace {

/// In the order of ProgramId. A program that has both precisions has float64's name first.
constexpr const char *kNames[][2] = {{"eval"},
                                     {"picture"},
                                     {"gradient"},
                                     {"gain"},
                                     {"segment-ending"},
                                     {"segment"},
                                     {"segment-general"},
                                     {"ibp.f64", "ibp.f32"},
                                     {"ibp-objective.f64", "ibp-objective.f32"},
                                     {"zonotope.f64", "zonotope.f32"},
                                     {"crown.f64", "crown.f32"},
                                     {"alpha-crown.f64", "alpha-crown.f32"},
                                     {"margins.ibp"},
                                     {"margins.zonotope"},
                                     {"margins.crown"},
                                     {"margins.alpha-crown"},
                                     {"slopes"},
                                     {"allowance"},
                                     {"cotangent"},
                                     {"cotangent-sum"},
                                     {"tangent"},
                                     {"tangent-head"},
                                     {"cotangent-head"}};
static_assert(std::size(kNames) == static_cast<size_t>(ProgramId::CotangentHead) + 1);

const char *nameOf(ProgramId id, approx_precision precision = APPROX_PRECISION_F64) {
  const auto &[wide, narrow] = kNames[static_cast<size_t>(id)];
  return narrow && precision == APPROX_PRECISION_F32 ? narrow : wide;
}

/// 0 if it was not compiled.
int64_t resultSize(const approx_verifier &verifier, ProgramId id) {
  const approx_program *program = verifier.find(nameOf(id));
  return program ? program->result_size : 0;
}

/// All but the code.
Program signatureOf(const approx_verifier &verifier, ProgramId id) {
  const int64_t inputs = verifier.module.input_size;
  const int64_t outputs = verifier.module.output_size;
  const auto ofJacobian = [&](int64_t from, int64_t to) {
    return Program{nullptr, id, from, to, resultSize(verifier, ProgramId::Slopes)};
  };
  // The neurons in which the network's head ends.
  const auto neck = [&] {
    const int64_t ends = resultSize(verifier, ProgramId::TangentHead);
    return ends > 0 ? ends / 2 : inputs;
  };
  switch (id) {
  case ProgramId::Picture:
    return {nullptr, id, inputs,
            elementCount(parseDescription(verifier.module.description).pictures.at(0).shape)};
  case ProgramId::Segment: {
    const bool stopsEarly = hasProgram(verifier, ProgramId::FinalActivation);
    return {nullptr, id, inputs, outputs, 0, stopsEarly ? outputs : 0};
  }
  case ProgramId::SegmentGeneral:
    return {nullptr, id, inputs, outputs, 0, approx_segment_sums(outputs)};
  case ProgramId::Slopes:
    return {nullptr, id, inputs, 0};
  case ProgramId::Allowance:
    return ofJacobian(inputs, outputs);
  case ProgramId::Cotangent:
    return ofJacobian(outputs, inputs);
  case ProgramId::CotangentSum:
    return ofJacobian(outputs, 1);
  case ProgramId::Tangent:
    return ofJacobian(neck(), outputs);
  case ProgramId::TangentHead:
    return ofJacobian(inputs, neck());
  case ProgramId::CotangentHead:
    return ofJacobian(neck(), inputs);
  default:
    return {nullptr, id, inputs, outputs};
  }
}

/// Of its arguments, and of its results.
std::pair<int64_t, int64_t> recordSizes(const approx_verifier &verifier, const Program &program) {
  const int64_t inputs = program.inputs;
  const int64_t outputs = program.outputs;
  const int64_t ofRegion = 2 * inputs + APPROX_BOUNDS_OPTIONS + program.derivatives;
  const int64_t ofSegment = 2 * inputs + outputs + 3 + 2 * program.levels;
  if (program.boundsMargins())
    return {ofRegion + outputs, 4 * outputs};
  switch (program.id) {
  case ProgramId::Eval:
  case ProgramId::Picture:
    return {inputs, outputs};
  case ProgramId::Gradient:
    return {inputs + outputs, inputs + outputs};
  case ProgramId::Gain:
    return {4, 2};
  case ProgramId::FinalActivation:
    return {1, 2};
  case ProgramId::Segment:
    return {ofSegment, 0};
  case ProgramId::SegmentGeneral:
    return {ofSegment + APPROX_SEGMENT_OPTIONS + 2 * program.levels * outputs, 0};
  case ProgramId::Slopes:
    return {ofRegion, resultSize(verifier, ProgramId::Slopes)};
  case ProgramId::Ibp:
  case ProgramId::Allowance:
  case ProgramId::CotangentSum:
  case ProgramId::TangentHead:
  case ProgramId::CotangentHead:
    return {ofRegion, 2 * outputs};
  default:
    return {ofRegion, 2 * outputs + approx_bounds_rows(outputs)};
  }
}

} // namespace

bool hasProgram(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  return verifier.find(nameOf(id, precision)) != nullptr;
}

Program programOf(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  Program program = signatureOf(verifier, id);
  const auto [arguments, results] = recordSizes(verifier, program);
  program.code = &verifier.program(nameOf(id, precision), arguments, results);
  return program;
}

} // namespace approx::runtime
