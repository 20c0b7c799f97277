// A program's steps.
#include "Library.h"

#include "approx/Target/Common/BufferPlan.h"
#include "approx/Target/Common/Emitter.h"
#include "approx/Target/Common/Program.h"

#include <llvm/ADT/SetVector.h>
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
                             {"kPhasesBytes", sizeof(approx_cuda_phases)},
                             {"kMostPhases", APPROX_MOST_PHASES},
                             {"kMostArguments", APPROX_MOST_ARGUMENTS},
                             {"kMostResults", APPROX_MOST_RESULTS},
                             {"kSumBlock", kernel::kSumBlock},
                             {"kMostRows", kernel::kMostRows}})
    source += text("constexpr long long {0} = {1};\n", name, value);
  return source + text("constexpr int kThreads = {0};\n", kThreads) + kSkeletons.str();
}

Schedule scheduleOf(func::FuncOp program) {
  constexpr int64_t kNarrowLayer = 4096;
  if (!kernel::holds<kernel::EmitOp, kernel::LoadOp>(program))
    return Schedule::Batches;
  int64_t widest = 0;
  kernel::forEachKernel(program.front(), [&](Operation *op) {
    if (const kernel::Loop loop(op); loop)
      widest = std::max(widest, loop.grid().neurons());
  });
  return widest <= kNarrowLayer ? Schedule::Narrow : Schedule::Wide;
}

/// The rows whose lists a relist or a merge only copies: from the same site, or from their only
/// one.
Value copiedBy(Operation *op) {
  if (auto relist = dyn_cast<kernel::RelistOp>(op))
    return relist.getRows();
  auto merge = dyn_cast<kernel::MergeOp>(op);
  if (!merge || merge.getRows().size() != 1)
    return nullptr;
  const Value source = merge.getRows().front();
  const auto term = cast<net::TermAttr>(merge.getTerms()[0]);
  const auto sites = static_cast<int64_t>(merge.getSites());
  if (kernel::hasFresh(source) || !kernel::hasListed(source) || std::ssize(term.fanIn()) < sites ||
      llvm::is_contained(term.fanIn(), 0))
    return nullptr;
  const auto staysPut = [&] {
    return kernel::gridOf(source).sites == sites &&
           term.getEdges().getShapedType().getDimSize(0) == sites &&
           llvm::all_of(term.edgeList(), [](net::Edge edge) { return edge.output == edge.input; });
  };
  return kernel::gridOf(source).sites == 1 || staysPut() ? source : nullptr;
}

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
        schedule(scheduleOf(function)) {}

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
                   std::move(steps),
                   phases.empty() ? -1 : library.kernelForPhases(phases.getArrayRef())};
  }

private:
  void addFraming(StringRef name, ArrayRef<int64_t> layout) {
    const KernelSignature none;
    Kernel k(name.str(), none, library.stride, library.constants);
    k.begin("query", kOneThread, Serves::AnyQuery);
    const auto fields = llvm::map_to_vector(
        layout, [&](int64_t field) { return k.bind(TableEntry::Kind::Number, field); });
    k.line("{0}Query(launch, query, {{{1}});", name, llvm::join(fields, ", "));
    add(library.keep(k, schedule), none);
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

  /// The rows whose lists the kernel after `op` can copy in its place, or null. All that kernel's
  /// blocks read the live slots, so none of those may change.
  Value listedByNext(Operation *op) const {
    if (!op || !isa<kernel::RelistOp, kernel::MergeOp>(op) ||
        *op->user_begin() != op->getNextNode())
      return nullptr;
    const ArrayRef<int64_t> slots = plan.liveSlots(op->getResult(0));
    return llvm::is_contained(slots.drop_front().drop_back(), slots.back()) ? nullptr
                                                                            : copiedBy(op);
  }

  LogicalResult addKernel(Operation *op) {
    if (listedByNext(op))
      return success();
    KernelSignature signature(op);
    const Value listsFrom = listedByNext(op->getPrevNode());
    if (listsFrom)
      signature.addBuffer(listsFrom);
    const Library::Launches *launches = library.launchesOf(op, signature, schedule, listsFrom);
    if (launches)
      add(*launches, signature);
    return success(launches != nullptr);
  }

  void add(const Library::Launches &launches, const KernelSignature &signature) {
    SmallVector<int64_t> numbers;
    for (const TableEntry entry : launches.table)
      numbers.push_back(resolve(entry, signature));
    const int64_t table = library.constants.numbers(numbers);
    for (approx_cuda_step step : launches.steps) {
      step.table = table;
      if (step.threads == 0) {
        phases.insert(step.kernel);
        step.count = llvm::find(phases, step.kernel) - phases.begin();
        if (step.count > UINT16_MAX || table / 8 > UINT32_MAX)
          llvm::reportFatalUsageError("the model is too large for a list of CUDA phases");
      }
      steps.push_back(step);
    }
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
  const Schedule schedule;
  std::vector<approx_cuda_step> steps;
  llvm::SetVector<int64_t> phases;         ///< Their functions.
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
    if (step.threads == 0)
      return text("{0}, for {1} blocks", code.functions[step.kernel].name, step.blocks);
    return text("{0}<<<({1}, {2}, queries / {3}), {4}>>>", code.functions[step.kernel].name,
                step.blocks, step.shares ? "shares" : "1", step.queries, step.threads);
  }
}

std::string describe(const Code &code, const Program &program) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  llvm::printEscapedString(program.name, stream);
  std::string comment = text("\n// The program \"{0}\" runs:\n", name);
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
