#include "Library.h"

#include "approx/Dialect/Kernel/Formulas.h"

using namespace mlir;

namespace approx::cuda {
namespace {

constexpr StringLiteral kPhaseParameters =
    "const Launch &launch, const Step &step, const Query &query, Block block";

bool isPhase(const Kernel::Part &part, Schedule schedule) {
  const Blocks &blocks = part.blocks;
  return schedule != Schedule::Batches && part.serves != Serves::Tile && !blocks.isHeavy &&
         blocks.blocks <= kFewBlocks &&
         (blocks.threads <= kThreads || schedule == Schedule::Narrow);
}

std::string kernelHead(int32_t threads) {
  return text("\nextern \"C\" __global__ void __launch_bounds__({0}, 1)\n", threads);
}

} // namespace

const Library::Launches *Library::launchesOf(Operation *op, const KernelSignature &signature,
                                             Schedule schedule, Value listsFrom) {
  auto [entry, isNew] = known.try_emplace({signature.words, schedule});
  if (isNew) {
    formula::expandAllIn(op);
    Kernel k(op->getName().stripDialect().str(), signature, stride, constants);
    if (!kernel::Loop(op))
      printBookkeeping(k, op);
    else if (failed(printLoop(k, kernel::Loop(op), schedule == Schedule::Batches, listsFrom)))
      return nullptr;
    entry->second = keep(k, schedule);
  }
  return &entry->second;
}

Library::Launches Library::keep(const Kernel &k, Schedule schedule) {
  Launches launches{{}, k.table};
  for (const Kernel::Part &part : k.parts) {
    approx_cuda_step &step = launches.steps.emplace_back();
    step.kernel = isPhase(part, schedule) ? phaseFor(part) : kernelFor(part);
    step.blocks = part.blocks.blocks;
    step.threads = isPhase(part, schedule) ? 0 : part.blocks.threads;
    step.queries = part.blocks.queries;
    step.shares = part.blocks.shares;
  }
  return launches;
}

int64_t Library::add(StringRef name, StringRef before, StringRef after, bool isKernel) {
  auto [entry, isNew] =
      byText.try_emplace((before + name + after).str(), std::ssize(code.functions));
  if (isNew) {
    const int64_t earlier = namesakes[name]++;
    const std::string own = earlier == 0 ? name.str() : text("{0}_{1}", name, earlier);
    code.functions.push_back({own, (before + own + after).str(), isKernel});
  }
  return entry->second;
}

int64_t Library::kernelFor(const Kernel::Part &part) {
  std::string rest = "(const __grid_constant__ Launch launch) {\n"
                     "  [[maybe_unused]] const Step &step = launch.step;\n"
                     "  [[maybe_unused]] const Block block = Block::ofGrid();\n";
  if (part.serves != Serves::Tile)
    rest += "  const Query query(launch, blockIdx.z);\n";
  if (part.serves == Serves::RunningQuery)
    rest += "  if (!query.runs()) return;\n";
  return add(part.name, kernelHead(part.blocks.threads), rest + part.body + "}\n", true);
}

int64_t Library::phaseFor(const Kernel::Part &part) {
  std::string rest = text("(bool runs, {0}) {{\n", kPhaseParameters);
  if (part.serves == Serves::RunningQuery)
    rest += "  if (!runs) return;\n";
  if (part.blocks.threads == 1)
    rest += "  if (threadIdx.x != 0) return;\n";
  // Inlined, all phases would be one function, which is slow to compile and short of registers.
  return add("phase_" + part.name, "\nstatic __device__ __noinline__ void ",
             rest + part.body + "}\n", false);
}

int64_t Library::kernelForPhases(ArrayRef<int64_t> phases) {
  std::string rest = text("(const __grid_constant__ Phases phases) {{\n"
                          "  runPhases(phases, [](int function, bool runs, {0}) {{\n"
                          "    switch (function) {{\n",
                          kPhaseParameters);
  for (auto [number, phase] : llvm::enumerate(phases))
    rest += text("    case {0}: return {1}(runs, launch, step, query, block);\n", number,
                 code.functions[phase].name);
  return add("run_phases", kernelHead(kThreads), rest + "    }\n  });\n}\n", true);
}

} // namespace approx::cuda
