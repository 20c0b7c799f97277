// A program's launches, and the functions that all programs share.
#include "Kernel.h"

#include "approx/Dialect/Kernel/Formulas.h"
#include "approx/Target/Common/BufferPlan.h"
#include "approx/Target/Common/Emitter.h"
#include "approx/Target/Common/Program.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::cuda {
namespace {

// The prelude declares these too, and checks its structs against them.
constexpr int64_t kFrameBytes = 256;
constexpr int64_t kSlotBytes = 24;
constexpr int64_t kKeyBytes = 40; ///< Of one row in the table of rows, without its tallies.

static_assert(kernel::kDeepestRepeat == std::extent_v<decltype(approx_cuda_launch::rounds)>);

constexpr StringLiteral kSkeletons =
#include "Skeletons.inc"
    ;

std::string prelude() {
  std::string source = "// Written by approx-opt. The model's kernels follow the skeletons.\n\n";
  for (auto [name, value] : {std::pair<StringRef, int64_t>{"kFrameBytes", kFrameBytes},
                             {"kSlotBytes", kSlotBytes},
                             {"kKeptSlot", BufferPlan::kKept},
                             {"kKeyBytes", kKeyBytes},
                             {"kLaunchBytes", sizeof(approx_cuda_launch)},
                             {"kMostArguments", APPROX_MOST_ARGUMENTS},
                             {"kMostResults", APPROX_MOST_RESULTS},
                             {"kMostRows", kernel::kMostRows}})
    source += text("constexpr long long {0} = {1};\n", name, value);
  return source + kSkeletons.str();
}

/// The functions of all kernels so far.
class Library {
public:
  /// The steps lack their table.
  struct Launches {
    SmallVector<approx_cuda_step, 0> steps;
    SmallVector<TableEntry, 0> table;
  };

  Library(Code &code, Stride stride, ConstantPool &constants)
      : stride(stride), constants(constants), code(code) {}

  /// Null after a diagnostic.
  const Launches *launchesOf(Operation *op, const KernelSignature &signature, bool hasBatches) {
    auto [entry, isNew] = known.try_emplace({signature.words, hasBatches});
    if (isNew) {
      formula::expandAllIn(op);
      Kernel k(kernelName(op), signature, stride, constants);
      if (!kernel::Loop(op))
        printBookkeeping(k, op);
      else if (failed(printLoop(k, kernel::Loop(op), hasBatches)))
        return nullptr;
      entry->second = keep(k);
    }
    return &entry->second;
  }

  Launches keep(const Kernel &k) {
    Launches launches{{}, k.table};
    for (const Kernel::Part &part : k.parts)
      launches.steps.push_back({.kernel = functionFor(part),
                                .blocks = part.blocks.blocks,
                                .threads = part.blocks.threads,
                                .queries = part.blocks.queries,
                                .shares = part.blocks.shares,
                                .table = 0,
                                .count = 0,
                                .length = 0});
    return launches;
  }

  Stride stride;
  ConstantPool &constants;

private:
  /// Kernels with other weights can still come out as the same text.
  int64_t functionFor(const Kernel::Part &part) {
    auto [entry, isNew] = byText.try_emplace(part.name + part.body, std::ssize(code.functions));
    if (isNew) {
      const int64_t earlier = namesakes[part.name]++;
      const std::string name = earlier == 0 ? part.name : text("{0}_{1}", part.name, earlier);
      code.functions.push_back(
          {name, text("\nextern \"C\" __global__ void __launch_bounds__({0}, 1)\n"
                      "{1}(const Launch launch) {{\n{2}}\n",
                      part.blocks.threads, name, part.body)});
    }
    return entry->second;
  }

  Code &code;
  std::map<std::pair<SmallVector<uintptr_t, 0>, bool>, Launches> known;
  llvm::StringMap<int64_t> byText;
  llvm::StringMap<int64_t> namesakes;
};

/// A plane is [site][channel]. Rows have two tables of starts.
int64_t fixedBytes(Value buffer) {
  const Grid grid = kernel::gridOf(buffer);
  return isa<kernel::PlaneType>(buffer.getType()) ? grid.neurons() * bytesOf(grid.element)
                                                  : 2 * (grid.sites + 1) * 4;
}

class Planner {
public:
  Planner(Library &library, func::FuncOp function, const ProgramFacts &facts)
      : library(library), function(function), facts(facts), plan(function, fixedBytes),
        fixedStart(
            static_cast<int64_t>(llvm::alignTo(kFrameBytes + kSlotBytes * plan.slotCount(), 64))),
        hasBatches(!kernel::holds<kernel::EmitOp, kernel::LoadOp>(function)) {}

  FailureOr<Program> run() {
    const int64_t fixedEnd = fixedStart + plan.fixedSize();
    // A batched query's own tallies are those of row 0.
    const auto leastKeys =
        static_cast<int64_t>(llvm::alignTo(facts.leastKeys + kernel::isBatched(function), 64));
    const std::array layout{fixedEnd, leastKeys, facts.tallies};
    addFraming("begin", layout);
    if (failed(addKernels(function.front())))
      return failure();
    addFraming("end", layout);
    return Program{facts.name, fixedEnd + leastKeys * (kKeyBytes + 8 * facts.tallies),
                   std::move(steps)};
  }

private:
  void addFraming(StringRef name, ArrayRef<int64_t> layout) {
    const KernelSignature none;
    Kernel k(name.str(), none, library.stride, library.constants);
    k.begin("query", kOneThread);
    const auto fields = llvm::map_to_vector(
        layout, [&](int64_t field) { return k.bind(TableEntry::Kind::Number, field); });
    k.line("{0}Query(launch, Query(launch, blockIdx.z), {{{1}});", name, llvm::join(fields, ", "));
    add(library.keep(k), none);
  }

  LogicalResult addKernels(Block &block) {
    for (Operation &op : block) {
      if (op.hasTrait<OpTrait::IsTerminator>())
        continue;
      const LogicalResult added =
          TypeSwitch<Operation *, LogicalResult>(&op)
              .Case([&](kernel::RepeatOp repeat) {
                return addHolder(repeat, APPROX_CUDA_REPEAT, kernel::countOf(repeat).index);
              })
              .Case([&](kernel::OnceOp once) {
                return addHolder(once, APPROX_CUDA_ONCE, kernel::depthOfCounter(once.getCounter()));
              })
              .Case([&](kernel::RoutineOp routine) {
                routines[routine] = std::ssize(steps);
                return addHolder(routine, APPROX_CUDA_ROUTINE, 0);
              })
              .Case([&](kernel::CallOp call) {
                const int64_t back = std::ssize(steps) - routines.at(call.callee());
                addControl(APPROX_CUDA_CALL, back);
                return success();
              })
              .Default([&](Operation *kernel) { return addKernel(kernel); });
      if (failed(added))
        return failure();
    }
    return success();
  }

  void addControl(approx_cuda_control kind, int64_t count) {
    steps.emplace_back().kernel = kind;
    steps.back().count = count;
  }

  LogicalResult addHolder(Operation *op, approx_cuda_control kind, int64_t count) {
    addControl(kind, count);
    const size_t first = steps.size();
    const LogicalResult added = addKernels(op->getRegion(0).front());
    steps[first - 1].length = static_cast<int64_t>(steps.size() - first);
    return added;
  }

  LogicalResult addKernel(Operation *op) {
    const KernelSignature signature(op);
    const Library::Launches *launches = library.launchesOf(op, signature, hasBatches);
    if (launches)
      add(*launches, signature);
    return success(launches != nullptr);
  }

  void add(const Library::Launches &launches, const KernelSignature &signature) {
    SmallVector<int64_t> numbers;
    for (const TableEntry entry : launches.table)
      numbers.push_back(resolve(entry, signature));
    const int64_t table = library.constants.numbers(numbers);
    for (const approx_cuda_step &step : launches.steps)
      steps.emplace_back(step).table = table;
  }

  int64_t resolve(TableEntry entry, const KernelSignature &signature) {
    const ArrayRef<Value> buffers = signature.buffers;
    switch (entry.kind) {
    case TableEntry::Kind::Table:
      return library.constants.table(signature.tables[entry.value], entry.element, entry.stride);
    case TableEntry::Kind::Number:
      return entry.value;
    case TableEntry::Kind::FieldOffset:
      return signature.offsets[entry.value];
    case TableEntry::Kind::Offset:
      return fixedStart + plan.offset(buffers[entry.value]);
    case TableEntry::Kind::Slot:
      return plan.slot(buffers[entry.value]);
    case TableEntry::Kind::LiveSlots:
      return library.constants.numbers(plan.liveSlots(buffers[entry.value]));
    }
    llvm_unreachable("every kind of entry is handled");
  }

  Library &library;
  func::FuncOp function;
  const ProgramFacts &facts;
  const BufferPlan plan;
  const int64_t fixedStart;
  const bool hasBatches;
  std::vector<approx_cuda_step> steps;
  DenseMap<Operation *, int64_t> routines; ///< The step at which each begins.
};

std::string describe(const Code &code, const approx_cuda_step &step, int64_t index) {
  switch (step.kernel) {
  case APPROX_CUDA_REPEAT:
    return text("the next {0}, arguments[{1}] times", step.length, step.count);
  case APPROX_CUDA_ONCE:
    return text("the next {0}, in the first round", step.length);
  case APPROX_CUDA_ROUTINE:
    return text("the next {0}, when routine {1} is called", step.length, index);
  case APPROX_CUDA_CALL:
    return text("routine {0}", index - step.count);
  default:
    return text("{0}<<<({1}, {2}, queries / {3}), {4}>>>", code.functions[step.kernel].name,
                step.blocks, step.shares ? "shares" : "1", step.queries, step.threads);
  }
}

std::string describe(const Code &code, const Program &program) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  llvm::printEscapedString(program.name, stream);
  std::string comment = text("\n// The program \"{0}\" launches:\n", name);
  for (const auto [index, step] : llvm::enumerate(program.steps))
    comment += "//   " + describe(code, step, static_cast<int64_t>(index)) + "\n";
  return comment;
}

} // namespace

std::string Code::text() const {
  std::string file = prelude;
  for (const Function &function : functions)
    file += function.source;
  for (const Program &program : programs)
    file += describe(*this, program);
  return file;
}

FailureOr<Code> lower(ModuleOp kernels, Stride stride, ConstantPool &constants) {
  Code code{prelude(), {}, {}};
  Library library(code, stride, constants);
  for (auto function : kernels.getOps<func::FuncOp>()) {
    const std::optional<ProgramFacts> facts = ProgramFacts::of(function);
    if (!facts)
      return failure();
    std::optional<Program> program = Planner(library, function, *facts).run();
    if (!program)
      return failure();
    code.programs.push_back(std::move(*program));
  }
  return code;
}

} // namespace approx::cuda
