#include "approx/Target/CPU/Machine.h"

#include "approx/Target/Common/Emitter.h"

#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

using namespace mlir;

namespace approx::cpu {
namespace {

SmallVector<StringRef> featuresOf(StringRef processor) {
  SmallVector<StringRef> features;
  llvm::X86::getFeaturesForCPU(processor, features);
  return features;
}

/// The widest standard level of x86-64 all of whose features the processor has.
Machine x86(StringRef tuning, function_ref<bool(StringRef)> has) {
  const std::array levels = {Machine{"x86-64-v4", tuning.str(), 64, 32},
                             Machine{"x86-64-v3", tuning.str(), 32, 16},
                             Machine{"x86-64-v2", tuning.str(), 16, 16}};
  for (const Machine &level : levels)
    if (llvm::all_of(featuresOf(level.instructionSet),
                     [&](StringRef feature) { return feature == "x87" || has(feature); }))
      return level;
  return {"x86-64", tuning.str(), 16, 16};
}

bool runsOnArm() { return llvm::Triple(llvm::sys::getProcessTriple()).isAArch64(); }

Machine neon(StringRef tuning) { return {"aarch64", tuning.str(), 16, 32}; }

} // namespace

llvm::Expected<Machine> Machine::named(StringRef name) {
  if (name.empty() || name == "native") {
    if (runsOnArm())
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
  return llvm::createStringError(
      "no processor is called \"" + name +
      "\". Try x86-64-v3, x86-64-v4, or a name that `clang -mcpu=help` lists");
}

bool Machine::isOfThisArchitecture() const { return (instructionSet == "aarch64") == runsOnArm(); }

int64_t Machine::lanes(Grid grid) const {
  return std::min(std::max<int64_t>(8, vectorBytes / bytesOf(grid.element)),
                  static_cast<int64_t>(llvm::PowerOf2Ceil(grid.channels)));
}

int64_t Machine::stride(Grid grid) const {
  return static_cast<int64_t>(llvm::alignTo(grid.channels, lanes(grid)));
}

int64_t Machine::registersPerVector(Grid grid) const {
  return llvm::divideCeilSigned(lanes(grid) * bytesOf(grid.element), vectorBytes);
}

} // namespace approx::cpu
