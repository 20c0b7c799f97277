#include "Verifier.h"

#include "support/Error.h"

#include <algorithm>
#include <span>

using namespace approx::runtime;

namespace {

bool processorRuns(std::string_view instructionSet) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return instructionSet == "x86-64" ||
         (instructionSet == "x86-64-v2" && __builtin_cpu_supports("x86-64-v2")) ||
         (instructionSet == "x86-64-v3" && __builtin_cpu_supports("x86-64-v3")) ||
         (instructionSet == "x86-64-v4" && __builtin_cpu_supports("x86-64-v4"));
#elif defined(__aarch64__)
  return instructionSet == "aarch64";
#else
#error "The compiler has no target for this architecture."
#endif
}

std::span<const approx_program> programsOf(const approx_module &module) {
  return {module.programs, static_cast<size_t>(module.program_count)};
}

bool isWhole(const approx_module &module) {
  return module.instruction_set && module.input_size > 0 && module.output_size > 0 &&
         module.programs && module.program_count > 0 &&
         std::ranges::all_of(programsOf(module), [](const approx_program &program) {
           return program.name && program.run && program.least_workspace >= 0 &&
                  program.signature.argument_count <= APPROX_MOST_ARGUMENTS &&
                  program.signature.result_count <= APPROX_MOST_RESULTS;
         });
}

bool hasLogits(const approx_module &module) {
  return std::ranges::any_of(programsOf(module), [](const approx_program &program) {
    return std::string_view(program.name).starts_with(APPROX_LOGITS_PREFIX);
  });
}

} // namespace

approx_verifier::approx_verifier(const approx_module &module) : module(module) {
  if (module.version != APPROX_MODULE_VERSION)
    throw badInput("the module has version ", module.version, " and this runtime reads version ",
                   APPROX_MODULE_VERSION,
                   ". Compile the model again with this release's approx-opt or approxnn.compile, "
                   "and replace the module, library or pickle that holds it");
  if (!isWhole(module))
    throw badInput("the module lacks its sizes, its programs or its instruction set");
  if (!processorRuns(module.instruction_set))
    throw machineFailure("this verifier was compiled for ", module.instruction_set,
                         " processors, and this processor lacks those instructions. Compile the "
                         "model again on this machine, or name its processor with --cpu");
  kept = std::make_shared<Kept>(module);
}

approx_verifier approx_verifier::forLabels() const {
  approx_verifier view = *this;
  view.prefix = hasLogits(module) ? APPROX_LOGITS_PREFIX : "";
  return view;
}

const approx_program *approx_verifier::find(std::string_view name) const {
  const std::span programs = programsOf(module);
  const auto found = std::ranges::find(programs, concat(prefix, name), &approx_program::name);
  return found == programs.end() ? nullptr : &*found;
}

const approx_program &approx_verifier::program(std::string_view name) const {
  if (const approx_program *found = find(name))
    return *found;
  throw badInput("this verifier was compiled without the analysis \"", analysis,
                 "\". Compile the model again with it among --analyses");
}
