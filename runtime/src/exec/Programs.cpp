#include "exec/Programs.h"

namespace approx::runtime {
namespace {

/// In float64 and, if it has both precisions, in float32. In the order of ProgramId.
constexpr const char *kNames[][2] = {{"eval"},
                                     {"picture"},
                                     {"gradient"},
                                     {"gain"},
                                     {"segment-ending"},
                                     {"segment"},
                                     {"segment-general"},
                                     {"enclose"},
                                     {"directions"},
                                     {"ibp.f64", "ibp.f32"},
                                     {"ibp-objective.f64", "ibp-objective.f32"},
                                     {"zonotope.f64", "zonotope.f32"},
                                     {"crown.f64", "crown.f32"},
                                     {"alpha-crown.f64", "alpha-crown.f32"},
                                     {"beta-crown.f64", "beta-crown.f32"},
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

const char *nameOf(ProgramId id, approx_precision precision) {
  const auto &[wide, narrow] = kNames[static_cast<size_t>(id)];
  return narrow && precision == APPROX_PRECISION_F32 ? narrow : wide;
}

bool isAboutWholeNetwork(ProgramId id) {
  return id == ProgramId::Eval || id == ProgramId::Gradient ||
         (id >= ProgramId::Segment && id < ProgramId::Slopes);
}

/// That of the first of these that the program has.
int64_t sizeOfAny(const approx_program &program, std::initializer_list<Field> fields) {
  for (const Field field : fields)
    if (const int64_t size = sizeOf(program, field))
      return size;
  return 0;
}

} // namespace

bool hasProgram(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  return verifier.find(nameOf(id, precision)) != nullptr;
}

Program programOf(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  using enum Field;
  const approx_program &code = verifier.program(nameOf(id, precision));
  const Program program{&code, id, sizeOfAny(code, {Center, Input, From, InputLower}),
                        sizeOfAny(code, {OutputLower, Output, Threshold, Form}),
                        2 * sizeOf(code, DerivativesLower)};
  const approx_module &module = verifier.module;
  if (isAboutWholeNetwork(id) &&
      (program.inputs != module.input_size || program.outputs != module.output_size))
    throw brokenModule(concat("has fields of the wrong size in \"", code.name, '"'));
  return program;
}

} // namespace approx::runtime
