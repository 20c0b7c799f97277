#include "approx/Target/CPU/Machine.h"

#include "approx/Target/Common/Emitter.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/ARMTargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

using namespace mlir;

namespace approx::cpu {
namespace {

using enum Architecture;

SmallVector<StringRef> featuresOf(StringRef processor) {
  SmallVector<StringRef> features;
  llvm::X86::getFeaturesForCPU(processor, features);
  return features;
}

/// The widest standard level of x86-64 all of whose features the processor has.
Machine x86(StringRef tuning, function_ref<bool(StringRef)> has) {
  const std::array levels = {Machine{X86, "x86-64-v4", tuning.str(), 64, 32},
                             Machine{X86, "x86-64-v3", tuning.str(), 32, 16},
                             Machine{X86, "x86-64-v2", tuning.str(), 16, 16}};
  for (const Machine &level : levels)
    if (llvm::all_of(featuresOf(level.instructionSet),
                     [&](StringRef feature) { return feature == "x87" || has(feature); }))
      return level;
  return {X86, "x86-64", tuning.str(), 16, 16};
}

Machine neon(StringRef tuning) { return {AArch64, "aarch64", tuning.str(), 16, 32}; }

Architecture thisArchitecture() {
  return llvm::Triple(llvm::sys::getProcessTriple()).isAArch64() ? AArch64 : X86;
}

llvm::Expected<Machine> processorNamed(StringRef name) {
  if (name.empty() || name == "native") {
    if (thisArchitecture() == AArch64)
      return neon(llvm::sys::getHostCPUName());
    const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
    return x86(llvm::sys::getHostCPUName(),
               [&](StringRef feature) { return features.lookup(feature); });
  }
  if (llvm::X86::parseArchX86(name, /*Only64Bit=*/true) != llvm::X86::CK_None) {
    const SmallVector<StringRef> features = featuresOf(name);
    return x86(name, [&](StringRef feature) { return llvm::is_contained(features, feature); });
  }
  if (llvm::AArch64::parseCpu(name))
    return neon(name);
  if (name == "cortex-m7")
    return Machine{Thumb, name.str(), name.str(), 8, 16};
  if (llvm::ARM::parseCPUArch(name) != llvm::ARM::ArchKind::INVALID)
    return llvm::createStringError("--cpu: there is no code for " + name +
                                   ". Of the 32-bit Arm processors there is only for cortex-m7, "
                                   "with its double-precision FPU");
  return llvm::createStringError(
      "--cpu: no processor is called \"" + name +
      "\". Try x86-64-v3, x86-64-v4, or a name that `clang -mcpu=help` lists");
}

struct Target {
  StringLiteral triple;
  Architecture architecture;
  StringRef defaultProcessor;
  bool isHosted;
};

/// Code is generated for the first of each architecture.
constexpr Target kTargets[] = {{"x86_64-linux-gnu", X86, "x86-64-v2", true},
                               {"aarch64-linux-gnu", AArch64, "generic", true},
                               {"aarch64-none-elf", AArch64, "generic", false},
                               {"thumbv7em-none-eabihf", Thumb, "cortex-m7", false}};

const Target &firstTargetOf(Architecture architecture) {
  return *std::ranges::find(kTargets, architecture, &Target::architecture);
}

/// Null if there is none. The vendor does not matter.
const Target *targetNamed(StringRef name) {
  const auto parts = [](StringRef text) {
    const llvm::Triple triple(llvm::Triple::normalize(text));
    return std::tuple(triple.getArch(), triple.getSubArch(), triple.getOS(),
                      triple.getEnvironment(), triple.getObjectFormat());
  };
  const Target *found = llvm::find_if(
      kTargets, [&](const Target &target) { return parts(target.triple) == parts(name); });
  return found == std::end(kTargets) ? nullptr : found;
}

} // namespace

llvm::Expected<Machine> Machine::named(StringRef name, StringRef triple, bool isFreestanding) {
  const Target *target = triple.empty() ? nullptr : targetNamed(triple);
  if (!target && !triple.empty())
    return llvm::createStringError(
        "--target: there is no code for \"" + triple + "\". The targets are " +
        llvm::join(llvm::map_range(kTargets, std::mem_fn(&Target::triple)), ", "));
  llvm::Expected<Machine> machine =
      processorNamed(target && name.empty() ? target->defaultProcessor : name);
  if (!machine)
    return machine;
  if (target && target->architecture != machine->architecture)
    return llvm::createStringError("--cpu: " + name + " is not a processor of " + triple +
                                   ". Leave one of --cpu and --target out");
  if (!isFreestanding && !(target ? *target : firstTargetOf(machine->architecture)).isHosted)
    return llvm::createStringError((target ? "--target: " + triple : "--cpu: " + name) +
                                   " has no operating system, so it takes only --emit=library "
                                   "with --freestanding");
  machine->isFreestanding = isFreestanding;
  if (isFreestanding)
    machine->vectorBytes = std::min<int64_t>(machine->vectorBytes, 16);
  return machine;
}

StringRef Machine::triple() const { return firstTargetOf(architecture).triple; }

bool Machine::isOfThisArchitecture() const { return architecture == thisArchitecture(); }

int64_t Machine::lanes(Grid grid) const {
  return std::min(std::max<int64_t>(isFreestanding ? 1 : 8, vectorBytes / bytesOf(grid.element)),
                  static_cast<int64_t>(llvm::PowerOf2Ceil(grid.channels)));
}

int64_t Machine::stride(Grid grid) const {
  return static_cast<int64_t>(llvm::alignTo(grid.channels, lanes(grid)));
}

int64_t Machine::registersPerVector(Grid grid) const {
  return llvm::divideCeilSigned(lanes(grid) * bytesOf(grid.element), vectorBytes);
}

} // namespace approx::cpu
