// A program's entry point: it shares out the workspace and calls the kernels for each query.
#include "Workspace.h"

#include "approx/module.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace approx::cpu {
namespace {

/// Of the memory beyond the least, each share of this size gives room for one more row in the
/// table, and the rest goes to the slots. A row's entries seldom take less than that.
constexpr int64_t kBytesPerShare = 512;
constexpr int64_t kSlotBytesPerShare = kBytesPerShare - KeyTable::kBytesPerKey;
/// Loads of whole mask words and of whole vectors may reach this far past a buffer.
constexpr int64_t kOverread = 1024;
/// Places within a slot and identities of rows are i32.
constexpr int64_t kLargestSlot = int64_t{1} << 32;
constexpr int64_t kMostKeys = int64_t{1} << 30;

struct Call {
  LLVM::LLVMFuncOp function;
  SmallVector<Kernel::Binding> bindings;
};

/// The function that is equal to `fresh` and older, if there is one, else `fresh`.
LLVM::LLVMFuncOp share(LLVM::LLVMFuncOp fresh, SymbolTable &functions, StringRef kind) {
  for (auto older : fresh->getBlock()->getOps<LLVM::LLVMFuncOp>())
    if (older != fresh && older.getName().starts_with(kind) &&
        OperationEquivalence::isRegionEquivalentTo(&older.getBody(), &fresh.getBody(),
                                                   OperationEquivalence::IgnoreLocations)) {
      fresh.erase();
      return older;
    }
  fresh.setLinkage(LLVM::Linkage::Internal);
  fresh.setNoInline(true);
  functions.insert(fresh);
  return fresh;
}

Call emitKernel(ModuleOp code, SymbolTable &functions, Operation *op, const Layout &layout,
                ConstantPool &constants) {
  Kernel k(code, op, layout, constants);
  TypeSwitch<Operation *>(op)
      .Case([&](kernel::MergeOp merge) { emitMerge(k, merge); })
      .Case([&](kernel::RankOp) { emitRank(k); })
      .Case([&](kernel::PickOp pick) { emitPick(k, pick); })
      .Case([&](kernel::ReportOp report) { emitReport(k, report); })
      .Default([&](Operation *loop) { emitLoop(k, kernel::Loop(loop)); });
  return {share(k.function(), functions, kernelName(op)), k.bindings};
}

class Entry : public Emitter {
public:
  Entry(ModuleOp code, Location location, StringRef name, const Layout &layout)
      : Emitter(code, location, name), layout(layout), call(addParameter(ptr), i8),
        workspace(member(offsetof(approx_call, workspace), ptr), i8),
        slotCount(std::max<int64_t>(layout.plan.slotCount(), 1)),
        leastKeys(static_cast<int64_t>(llvm::alignTo(layout.facts.leastKeys, 64))) {}

  int64_t leastWorkspace() const {
    return layout.fixedEnd + (leastKeys + KeyTable::kSpare) * KeyTable::kBytesPerKey + kOverread;
  }

  void emit(ArrayRef<Call> kernels) {
    shareOutWorkspace();
    const Expr queries = member(offsetof(approx_call, queries), i64);
    loop(index(0), queries, layout.batch, [&](Expr first) {
      beginBatch(first, min(queries - first, layout.batch));
      for (const Call &kernel : kernels)
        run(kernel);
      loop(*field(Field::Queries), [&](Expr query) { writeOutcome(first + query); });
    });
  }

private:
  Expr member(size_t offset, Type type) const { return *(call + offset).as(type); }
  Pointer field(Field name) const { return fieldOf(workspace.as(i64), name); }

  void shareOutWorkspace() {
    const Expr spare = member(offsetof(approx_call, workspace_size), i64) - leastWorkspace();
    const Expr moreKeys = min(spare / kBytesPerShare, kMostKeys) & -64;
    const Expr slotSize = (spare - moreKeys * KeyTable::kBytesPerKey) / slotCount;
    field(Field::KeyTable).store((workspace + layout.fixedEnd).address());
    field(Field::KeyCapacity).store(moreKeys + leastKeys);
    field(Field::SlotSize).store(min(slotSize, kLargestSlot) & -64);
    field(Field::EventCapacity).store(member(offsetof(approx_call, event_capacity), i64));
    slots = workspace + layout.fixedEnd +
            (moreKeys + (leastKeys + KeyTable::kSpare)) * KeyTable::kBytesPerKey;
  }

  void beginBatch(Expr first, Expr count) {
    const auto point = [&](Field name, size_t offset, Expr recordBytes) {
      field(name).store((Pointer(member(offset, ptr), i8) + first * recordBytes).address());
    };
    point(Field::Arguments, offsetof(approx_call, arguments), index(8 * layout.facts.argumentSize));
    point(Field::Results, offsetof(approx_call, results), index(8 * layout.facts.resultSize));
    point(Field::Events, offsetof(approx_call, events),
          *field(Field::EventCapacity) * sizeof(approx_event));
    field(Field::Queries).store(count);
    static_assert(APPROX_FINISHED == 0);
    for (const Field name : {Field::Progress, Field::EventCount, Field::KeyCount, Field::SlotNeed})
      field(name).store(index(0));
  }

  Expr resolve(Kernel::Binding binding) {
    using Area = Kernel::Binding::Area;
    if (binding.area == Area::Number)
      return index(binding.offset);
    if (binding.area == Area::Slot)
      return (slots + *field(Field::SlotSize) * binding.offset).address();
    const Pointer constants(member(offsetof(approx_call, constants), ptr), i8);
    return ((binding.area == Area::Constants ? constants : workspace) + binding.offset).address();
  }

  void run(const Call &kernel) {
    when(equals(*field(Field::Progress), static_cast<int>(APPROX_FINISHED)), [&] {
      auto stop =
          LLVM::LoadOp::create(builder, i32, member(offsetof(approx_call, stop), ptr).value(), 4);
      stop.setOrdering(LLVM::AtomicOrdering::monotonic);
      const auto proceed = [&] {
        Exprs arguments{workspace.address()};
        for (const Kernel::Binding binding : kernel.bindings)
          arguments.push_back(resolve(binding));
        LLVM::CallOp::create(builder, kernel.function, toValues(arguments));
      };
      when(equals(Expr(builder, stop), 0), proceed,
           [&] { field(Field::Progress).store(index(APPROX_STOPPED)); });
    });
  }

  void writeOutcome(Expr query) {
    const Pointer outcome =
        Pointer(member(offsetof(approx_call, outcomes), ptr), i8) + query * sizeof(approx_outcome);
    const auto set = [&](size_t offset, Expr value) { (outcome + offset).as(i64).store(value); };
    const Expr keys = *field(Field::KeyCount);
    const Expr events = *field(Field::EventCount);
    const Expr shares = max(alignUp(keys - leastKeys, 64),
                            (*field(Field::SlotNeed) + 64) * slotCount / kSlotBytesPerShare + 1);
    set(offsetof(approx_outcome, progress), *field(Field::Progress));
    set(offsetof(approx_outcome, events), events);
    set(offsetof(approx_outcome, keys), keys - events);
    set(offsetof(approx_outcome, workspace), shares * kBytesPerShare + leastWorkspace());
  }

  const Layout &layout;
  const Pointer call;
  const Pointer workspace;
  const int64_t slotCount;
  const int64_t leastKeys;
  Pointer slots;
};

struct KernelToCpuPass : PassWrapper<KernelToCpuPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KernelToCpuPass)

  KernelToCpuPass() = default;
  KernelToCpuPass(const KernelToCpuPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "kernel-to-cpu"; }
  StringRef getDescription() const override { return "Lower kernels to loops over vectors"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, scf::SCFDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    llvm::Expected<Machine> machine = Machine::named(processor);
    if (!machine) {
      getOperation().emitError(llvm::toString(machine.takeError()));
      return signalPassFailure();
    }
    ConstantPool constants;
    if (failed(lower(getOperation(), *machine, constants, getOperation())))
      return signalPassFailure();
    for (auto program : llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      program.erase();
  }

  Option<std::string> processor{*this, "cpu", llvm::cl::desc("The processor (default: this one)")};
};

} // namespace

FailureOr<std::vector<Program>> lower(ModuleOp kernels, const Machine &machine,
                                      ConstantPool &constants, ModuleOp code) {
  SymbolTable functions(code);
  std::vector<Program> programs;
  for (auto program : kernels.getOps<func::FuncOp>()) {
    const FailureOr<ProgramFacts> facts = ProgramFacts::of(program);
    if (failed(facts))
      return failure();
    const Layout layout(program, *facts, machine);
    SmallVector<Call> calls;
    for (Operation &op : program.front().without_terminator())
      calls.push_back(emitKernel(code, functions, &op, layout, constants));
    Entry entry(code, program.getLoc(), "run_" + facts->name, layout);
    entry.emit(calls);
    programs.push_back({*facts, functions.insert(entry.function()).str(), entry.leastWorkspace()});
  }
  return programs;
}

std::unique_ptr<Pass> createKernelToCpuPass() { return std::make_unique<KernelToCpuPass>(); }

} // namespace approx::cpu
