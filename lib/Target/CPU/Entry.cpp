// A program's entry point: it shares out the workspace and calls the kernels for each query.
#include "Library.h"

#include "approx/module.h"

#include <llvm/ADT/SetVector.h>

#include <set>

using namespace mlir;

namespace approx::cpu {
namespace {

/// Of the memory beyond the least, the table of rows gets one part in this many.
constexpr int64_t kPartsPerTable = 10;
/// Loads of whole mask words and of whole vectors may reach this far past a buffer.
constexpr int64_t kOverread = 1024;
/// A place among a value's rows is an i32, and a row takes at least 8 bytes.
constexpr int64_t kLargestArena = int64_t{1} << 34;

/// What the functions of one program share.
struct Context {
  const ProgramFacts &facts;
  const Layout layout;
  std::set<int64_t> constantsRead = {};
};

/// A function that runs kernels in order.
class Caller : public Emitter {
public:
  Caller(Library &library, Context &context, Location location, StringRef name)
      : Emitter(library.code.module, location, name), library(library), context(context) {
    // It is little but calls, and optimising those gains nothing.
    function().setOptimizeNone(true);
    function().setNoInline(true);
  }

protected:
  void useWorkspace(Expr address) { workspace = {address, i8}; }
  Pointer field(Field name) const { return fieldOf(workspace.as(i64), name); }

  void runKernels(Block &block) {
    for (Operation &op : block) {
      if (auto repeat = dyn_cast<kernel::RepeatOp>(op))
        runRepeatedly(repeat);
      else if (!op.hasTrait<OpTrait::IsTerminator>())
        run(&op);
    }
  }

  Library &library;
  Context &context;
  Pointer workspace;

private:
  void runRepeatedly(kernel::RepeatOp op) {
    const Expr count = Pointer(*field(Field::Arguments), f64)[static_cast<int64_t>(op.getCount())];
    const Pointer counter = field(Field::Counters) + kernel::repeatDepth(op);
    // A function for each, since allocating registers is quadratic in a function's calls.
    Caller round(library, context, op.getLoc(), "repeat");
    round.useWorkspace(round.addParameter(ptr));
    round.runKernels(*op.getBody());
    const LLVM::LLVMFuncOp kernels = library.code.keep(round.function());
    const auto runInTurn = [&] {
      counter.store(index(0));
      whileLoop([&] { return ((*counter).to(f64) < count) & equals(*field(Field::Progress), 0); },
                [&] {
                  LLVM::CallOp::create(builder, kernels, workspace.address().value());
                  counter.store(*counter + 1);
                });
    };
    if (!op.getShared())
      return runInTurn();
    when(
        differs(*field(Field::Share), 0) & (count > 1), [&] { offerRounds(op, kernels, count); },
        runInTurn);
  }

  void offerRounds(kernel::RepeatOp op, LLVM::LLVMFuncOp kernels, Expr count) {
    llvm::SetVector<Value> changed;
    op.walk([&](kernel::SetOp set) {
      if (!op->isAncestor(set.getPlane().getDefiningOp()))
        changed.insert(set.getPlane());
    });
    SmallVector<int64_t> planes;
    int64_t numberSize = 1;
    for (const Value plane : changed) {
      const Grid grid = kernel::gridOf(plane);
      numberSize = std::max(numberSize, bytesOf(grid.element));
      planes.append({context.layout.fixedStart + context.layout.plan.offset(plane),
                     grid.sites * library.code.machine.stride(grid) * bytesOf(grid.element)});
    }
    const Pointer rounds = local(i64, sizeof(approx_rounds) / 8).as(i8);
    const auto set = [&](size_t offset, Expr value) {
      (rounds + offset).as(value.type()).store(value);
    };
    set(offsetof(approx_rounds, run), {builder, LLVM::AddressOfOp::create(builder, kernels)});
    set(offsetof(approx_rounds, workspace), workspace.address());
    set(offsetof(approx_rounds, round), field(Field::Counters).address());
    set(offsetof(approx_rounds, progress), field(Field::Progress).address());
    set(offsetof(approx_rounds, count), count.to(i64));
    set(offsetof(approx_rounds, planes), numbers(planes).address());
    set(offsetof(approx_rounds, plane_count), index(static_cast<int64_t>(changed.size())));
    set(offsetof(approx_rounds, number_size), index(numberSize));
    const auto type =
        LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(op.getContext()), {ptr, ptr});
    LLVM::CallOp::create(
        builder, type,
        toValues({*field(Field::Share).as(ptr), *field(Field::ShareContext), rounds.address()}));
  }

  Pointer numbers(ArrayRef<int64_t> values) {
    return Pointer(*field(Field::Constants), i8) + use(library.code.constants.numbers(values));
  }

  void run(Operation *op) {
    const KernelSignature signature(op);
    const Library::Function &function =
        library.functionFor(op, signature, context.layout.batch, context.facts.tallies);
    SmallVector<int64_t> table;
    for (const Binding binding : function.bindings)
      table.push_back(resolve(binding, signature.buffers));
    SmallVector<Value> arguments = toValues({workspace.address(), numbers(table).address()});
    for (const LLVM::LLVMFuncOp callee : function.callees)
      arguments.push_back(LLVM::AddressOfOp::create(builder, callee));
    LLVM::CallOp::create(builder, function.op, arguments);
  }

  int64_t use(int64_t constant) { return *context.constantsRead.insert(constant).first; }

  int64_t resolve(Binding binding, ArrayRef<Value> buffers) {
    switch (binding.kind) {
    case Binding::Kind::Number:
      return binding.value;
    case Binding::Kind::Constant:
      return use(binding.value);
    case Binding::Kind::Offset:
      return context.layout.fixedStart + context.layout.plan.offset(buffers[binding.value]);
    case Binding::Kind::Slot:
      return context.layout.plan.slot(buffers[binding.value]);
    case Binding::Kind::LiveSlots:
      const ArrayRef<int32_t> live = context.layout.plan.liveSlots(buffers[binding.value]);
      SmallVector<int64_t> counted{std::ssize(live)};
      llvm::append_range(counted, live);
      return use(library.code.constants.numbers(counted));
    }
    llvm_unreachable("every kind of binding is handled");
  }
};

class Entry : public Caller {
public:
  Entry(Library &library, func::FuncOp program, Context &context)
      : Caller(library, context, program.getLoc(), "run_" + context.facts.name),
        facts(context.facts), layout(context.layout), call(addParameter(ptr), i8),
        keyBytes(KeyTable::kBytesPerKey + facts.tallies * KeyTable::kTallyLanes * 8),
        leastKeys(static_cast<int64_t>(llvm::alignTo(facts.leastKeys, 64))) {
    useWorkspace(member(offsetof(approx_call, workspace), ptr));
    setUpFrame();
    const Expr queries = member(offsetof(approx_call, queries), i64);
    loop(index(0), queries, layout.batch, [&](Expr first) {
      beginBatch(first, min(queries - first, layout.batch));
      runKernels(program.front());
      loop(*field(Field::Queries), [&](Expr query) { writeOutcome(first + query); });
    });
  }

  Program finish() {
    return {facts, library.code.keep(function()).getName().str(), leastWorkspace(),
            llvm::to_vector(context.constantsRead), layout.batch};
  }

private:
  Expr member(size_t offset, Type type) const { return *(call + offset).as(type); }

  /// Even a value with no rows takes its spare one from the arena.
  int64_t leastWorkspace() const {
    return layout.fixedEnd + (leastKeys + KeyTable::kSpare) * keyBytes + kOverread +
           layout.leastArena;
  }

  void setUpFrame() {
    const Expr spare = member(offsetof(approx_call, workspace_size), i64) - leastWorkspace();
    const Expr moreKeys =
        min(spare / (kPartsPerTable * keyBytes), kernel::kMostRows - leastKeys - 64) & -64;
    const Pointer table = workspace + layout.fixedEnd;
    field(Field::Constants).store(member(offsetof(approx_call, constants), ptr));
    field(Field::Packed).store(member(offsetof(approx_call, packed), ptr));
    field(Field::Stop).store(member(offsetof(approx_call, stop), ptr));
    field(Field::Share).store(member(offsetof(approx_call, share), i64));
    field(Field::ShareContext).store(member(offsetof(approx_call, share_context), ptr));
    field(Field::Attend).store(member(offsetof(approx_call, attend), i64));
    field(Field::AttendContext).store(member(offsetof(approx_call, attend_context), ptr));
    field(Field::Slots).store((workspace + layout.slotsStart).address());
    field(Field::KeyTable).store(table.address());
    field(Field::KeyCapacity).store(moreKeys + leastKeys);
    field(Field::Arena)
        .store((table + (moreKeys + (leastKeys + KeyTable::kSpare)) * keyBytes).address());
    field(Field::ArenaSize)
        .store(min(spare - moreKeys * keyBytes + layout.leastArena, kLargestArena));
    field(Field::ArgumentSize).store(index(facts.argumentSize));
    field(Field::ArgumentStride)
        .store(member(offsetof(approx_call, extra_arguments), i64) + facts.argumentSize);
    field(Field::ResultStride)
        .store(member(offsetof(approx_call, extra_results), i64) + facts.resultSize);
    field(Field::EventCapacity).store(member(offsetof(approx_call, event_capacity), i64));
  }

  void beginBatch(Expr first, Expr count) {
    const auto point = [&](Field name, size_t offset, Field stride, int64_t bytes) {
      field(name).store(
          (Pointer(member(offset, ptr), i8) + first * *field(stride) * bytes).address());
    };
    point(Field::Arguments, offsetof(approx_call, arguments), Field::ArgumentStride, 8);
    point(Field::Results, offsetof(approx_call, results), Field::ResultStride, 8);
    point(Field::Events, offsetof(approx_call, events), Field::EventCapacity, sizeof(approx_event));
    field(Field::Queries).store(count);
    static_assert(APPROX_FINISHED == 0);
    for (const Field name :
         {Field::Progress, Field::EventCount, Field::KeyCount, Field::KeyPeak, Field::ArenaPeak})
      field(name).store(index(0));
  }

  void writeOutcome(Expr query) {
    const Pointer outcome =
        Pointer(member(offsetof(approx_call, outcomes), ptr), i8) + query * sizeof(approx_outcome);
    const auto set = [&](size_t offset, Expr value) { (outcome + offset).as(i64).store(value); };
    const Expr keys = max(*field(Field::KeyCount), *field(Field::KeyPeak));
    const Expr events = *field(Field::EventCount);
    const Expr forKeys = alignUp(keys - leastKeys, 64) * (kPartsPerTable * keyBytes);
    const Expr forArena =
        (*field(Field::ArenaPeak) - layout.leastArena) * kPartsPerTable / (kPartsPerTable - 1);
    set(offsetof(approx_outcome, progress), *field(Field::Progress));
    set(offsetof(approx_outcome, events), events);
    set(offsetof(approx_outcome, keys), keys - events);
    set(offsetof(approx_outcome, workspace), max(max(forKeys, forArena), 0) + leastWorkspace());
  }

  const ProgramFacts &facts;
  const Layout &layout;
  const Pointer call;
  const int64_t keyBytes;
  const int64_t leastKeys;
};

} // namespace

FailureOr<std::vector<Program>> lower(ModuleOp kernels, const Machine &machine,
                                      ConstantPool &constants, ModuleOp module) {
  Code code{module, SymbolTable(module), machine, constants};
  Library library(code);
  std::vector<Program> programs;
  for (auto program : kernels.getOps<func::FuncOp>()) {
    const std::optional<ProgramFacts> facts = ProgramFacts::of(program);
    if (!facts)
      return failure();
    Context context{*facts, Layout(program, machine)};
    programs.push_back(Entry(library, program, context).finish());
  }
  return programs;
}

} // namespace approx::cpu
