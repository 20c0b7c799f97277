#include "exec/Programs.h"

namespace approx::runtime {
namespace {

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
  return verifier.find(programName(id, precision == APPROX_PRECISION_F32)) != nullptr;
}

Program programOf(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  using enum Field;
  const approx_program &code = verifier.program(programName(id, precision == APPROX_PRECISION_F32));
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
