// A program's entry point: it shares out the workspace and walks the steps for each query.
#include "Steps.h"
#include "Vectors.h"

#include "approx/module.h"

using namespace mlir;

namespace approx::cpu {
namespace {

/// Of the memory beyond the least, the table of rows gets one part in this many.
constexpr int64_t kPartsPerTable = 10;
/// Loads of whole mask words and of whole vectors may reach this far past a buffer.
constexpr int64_t kOverread = 1024;
/// A place among a value's rows is an i32, and a row takes at least 8 bytes.
constexpr int64_t kLargestArena = int64_t{1} << 34;

class Entry : public Emitter {
public:
  Entry(Library &library, const Walker &walker, func::FuncOp program, const ProgramFacts &facts)
      : Emitter(library.code.module, program.getLoc(), "run_" + facts.name), library(library),
        facts(facts), layout(program, library.code.machine), steps(library, facts, layout),
        call(addParameter(ptr), i8), workspace(member(offsetof(approx_call, workspace), ptr), i8),
        machine(library.code.machine),
        demand(machine.isFreestanding ? Demand::of(program, machine) : Demand()),
        keyBytes(KeyTable::kBytesPerKey + facts.tallies * machine.tallyLanes() * 8),
        leastKeys(static_cast<int64_t>(llvm::alignTo(
            std::min(std::max(facts.leastKeys, demand.keys), kernel::kMostRows - 64), 64))) {
    setUpFrame();
    const Pointer table = Pointer(*field(Field::Constants), i8) + steps.write(program.front());
    const Expr queries = member(offsetof(approx_call, queries), i64);
    loop(index(0), queries, layout.batch, [&](Expr first) {
      beginBatch(first, min(queries - first, layout.batch));
      if (kernel::isBatched(program))
        (workspace + kFrameBytes).as(f64).store(zeros(*this, f64, ownTallyBytes(layout.batch) / 8));
      LLVM::CallOp::create(builder, walker.function(),
                           toValues({workspace.address(), table.address()}));
      loop(*field(Field::Queries), [&](Expr query) { writeOutcome(first + query); });
    });
  }

  Program finish() {
    return {facts,
            library.code.keep(function()).getName().str(),
            leastWorkspace(),
            leastWorkspace() + std::max<int64_t>(demand.arena - layout.leastArena, 0),
            llvm::to_vector(steps.constantsRead),
            layout.batch};
  }

private:
  Pointer field(Field name) const { return fieldOf(workspace.as(i64), name); }
  Expr member(size_t offset, Type type) const { return *(call + offset).as(type); }

  /// Even a value with no rows takes its spare one from the arena.
  int64_t leastWorkspace() const {
    return layout.fixedEnd + (leastKeys + KeyTable::kSpare) * keyBytes + kOverread +
           layout.leastArena;
  }

  void setUpFrame() {
    const Expr spare = member(offsetof(approx_call, workspace_size), i64) - leastWorkspace();
    const Expr moreKeys =
        machine.isFreestanding
            ? index(0)
            : min(spare / (kPartsPerTable * keyBytes), kernel::kMostRows - leastKeys - 64) & -64;
    const Pointer table = workspace + layout.fixedEnd;
    field(Field::Constants).store(member(offsetof(approx_call, constants), ptr));
    field(Field::Stop).store(member(offsetof(approx_call, stop), ptr));
    if (!machine.isFreestanding)
      takeRuntimeServices();
    field(Field::FirstSite).store(index(0));
    field(Field::EndOfSites).store(index(0));
    field(Field::Workspace).store(workspace.address());
    field(Field::Positions).store(table.address());
    field(Field::Slots).store((workspace + layout.slotsStart).address());
    field(Field::KeyTable).store(table.address());
    field(Field::KeyCapacity).store(moreKeys + leastKeys);
    field(Field::Arena)
        .store((table + (moreKeys + (leastKeys + KeyTable::kSpare)) * keyBytes).address());
    field(Field::ArenaSize)
        .store(min(spare - moreKeys * keyBytes + layout.leastArena, kLargestArena));
    field(Field::Buffers).store((call + offsetof(approx_call, buffers)).address());
    field(Field::EventCapacity).store(member(offsetof(approx_call, event_capacity), i64));
  }

  /// Where pointers have 32 bits, these members lie elsewhere.
  void takeRuntimeServices() {
    field(Field::Packed).store(member(offsetof(approx_call, packed), ptr));
    field(Field::Share).store(member(offsetof(approx_call, share), i64));
    field(Field::ShareContext).store(member(offsetof(approx_call, share_context), ptr));
    field(Field::Attend).store(member(offsetof(approx_call, attend), i64));
    field(Field::AttendContext).store(member(offsetof(approx_call, attend_context), ptr));
    field(Field::Spread).store(member(offsetof(approx_call, spread), i64));
    field(Field::SpreadContext).store(member(offsetof(approx_call, spread_context), ptr));
  }

  void beginBatch(Expr first, Expr count) {
    const Pointer events(member(offsetof(approx_call, events), ptr), i8);
    field(Field::Events)
        .store((events + first * *field(Field::EventCapacity) * sizeof(approx_event)).address());
    field(Field::FirstQuery).store(first);
    field(Field::Queries).store(count);
    static_assert(APPROX_FINISHED == 0);
    for (const Field name :
         {Field::Progress, Field::EventCount, Field::KeyCount, Field::KeyPeak, Field::ArenaPeak})
      field(name).store(index(0));
    keepNoRows(*this, workspace.as(i64));
  }

  void writeOutcome(Expr query) {
    const Pointer outcome =
        Pointer(member(offsetof(approx_call, outcomes), ptr), i8) + query * sizeof(approx_outcome);
    const auto set = [&](size_t offset, Expr value) { (outcome + offset).as(i64).store(value); };
    set(offsetof(approx_outcome, progress), *field(Field::Progress));
    if (machine.isFreestanding)
      return; // Its runtime reads no more.
    const Expr keys = max(*field(Field::KeyCount), *field(Field::KeyPeak));
    const Expr events = *field(Field::EventCount);
    const Expr forKeys = alignUp(keys - leastKeys, 64) * (kPartsPerTable * keyBytes);
    const Expr forArena =
        (*field(Field::ArenaPeak) - layout.leastArena) * kPartsPerTable / (kPartsPerTable - 1);
    set(offsetof(approx_outcome, events), events);
    set(offsetof(approx_outcome, keys), keys - events);
    set(offsetof(approx_outcome, workspace), max(max(forKeys, forArena), 0) + leastWorkspace());
  }

  Library &library;
  const ProgramFacts &facts;
  const Layout layout;
  StepWriter steps;
  const Pointer call;
  const Pointer workspace;
  const Machine &machine;
  const Demand demand;
  const int64_t keyBytes;
  const int64_t leastKeys;
};

} // namespace

FailureOr<std::vector<Program>> lower(ModuleOp kernels, const Machine &machine,
                                      ConstantPool &constants, ModuleOp module) {
  Code code{module, SymbolTable(module), machine, constants};
  Library library(code);
  Walker walker(library);
  std::vector<Program> programs;
  for (auto program : kernels.getOps<func::FuncOp>()) {
    const std::optional<ProgramFacts> facts = ProgramFacts::of(program);
    if (!facts)
      return failure();
    programs.push_back(Entry(library, walker, program, *facts).finish());
  }
  walker.finish();
  return programs;
}

} // namespace approx::cpu
