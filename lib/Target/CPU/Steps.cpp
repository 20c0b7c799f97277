#include "Steps.h"

#include "approx/module.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace approx::cpu {
namespace {

enum Control : int64_t { kRepeat = -1, kOnce = -2, kRoutine = -3, kCall = -4, kSpread = -5 };

/// The words of a step.
enum Word : int64_t {
  kKind,
  kSize,
  kTable,             ///< Of a kernel.
  kDistance = kTable, ///< Of a call, back to its routine.
  kHeld = kTable,     ///< Where a holder's steps begin.
  kDepth,             ///< Of a repeat's counter, or of the one that a `once` reads.
  kCount,             ///< The argument that says how often to repeat.
  // As in `approx_rounds`. There are no planes unless the repeat is shared.
  kPlanes,
  kPlaneCount,
  kNumberSize,
  // Of a kernel that is worth spreading.
  kSites = kDepth,
  kPlaneWork, ///< Multiply-adds for each query.
  kRowWork,   ///< And for each row that a site lists.
  kRowCount,  ///< Where in the workspace the number of those is.
  kSumsSize,
};

void setMember(Pointer bytes, size_t offset, Expr value) {
  (bytes + offset).as(value.type()).store(value);
}

} // namespace

int64_t StepWriter::write(Block &kernels) {
  addHolder({kRoutine}, kernels);
  return use(library.code.constants.numbers(words));
}

void StepWriter::add(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](kernel::RepeatOp repeat) { addRepeat(repeat); })
      .Case([&](kernel::OnceOp once) {
        addHolder({kOnce, kernel::depthOfCounter(once.getCounter())}, *once.getBody());
      })
      .Case([&](kernel::RoutineOp routine) {
        routines[routine] = std::ssize(words);
        addHolder({kRoutine}, *routine.getBody());
      })
      .Case([&](kernel::CallOp call) {
        const int64_t distance = std::ssize(words) - routines.at(call.callee());
        words.insert(words.end(), {kCall, kDistance + 1, distance});
      })
      .Default([&](Operation *kernel) {
        if (const SmallVector<int64_t> head = spreadHead(kernel); head.empty())
          addKernel(kernel);
        else
          addHolder(head, [&] { addKernel(kernel); });
      });
}

/// Empty unless the kernel can be large enough to spread.
SmallVector<int64_t> StepWriter::spreadHead(Operation *op) const {
  constexpr int64_t kManyRows = 200;
  const Spreading spreading = spreadingOf(op);
  if (spreading == Spreading::None || library.code.machine.isFreestanding)
    return {};
  auto contract = cast<kernel::ContractOp>(op);
  const int64_t sites = contract.getGrid().sites;
  const int64_t work = kernel::multiplyAdds(contract.getTerms());
  const int64_t planes = spreading == Spreading::All ? std::ssize(contract.getAbsolute()) *
                                                           (contract.getCompensated() ? 4 : 1)
                                                     : 0;
  const Value rows = kernel::Loop(op).rows();
  const bool hasRows = rows && kernel::hasListed(rows);
  if (sites == 1 || work * (planes * layout.batch + hasRows * kManyRows) < APPROX_LEAST_SPREAD)
    return {};
  const int64_t count =
      hasRows ? layout.fixedStart + layout.plan.offset(BufferPlan::ownerOf(rows)) + 4 * sites : 0;
  return {kSpread, sites, work * planes, hasRows * work / sites, count, layout.slotsStart};
}

/// `head` is the kind, and the words from `kDepth` on.
void StepWriter::addHolder(ArrayRef<int64_t> head, function_ref<void()> addHeld) {
  const int64_t first = std::ssize(words);
  words.insert(words.end(), {head.front(), 0, kHeld + std::ssize(head)});
  llvm::append_range(words, head.drop_front());
  addHeld();
  words[first + kSize] = std::ssize(words) - first;
}

void StepWriter::addHolder(ArrayRef<int64_t> head, Block &kernels) {
  addHolder(head, [&] {
    for (Operation &op : kernels)
      if (!op.hasTrait<OpTrait::IsTerminator>())
        add(&op);
  });
}

void StepWriter::addRepeat(kernel::RepeatOp op) {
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
    planes.append({layout.fixedStart + layout.plan.offset(plane),
                   grid.sites * library.code.machine.stride(grid) * bytesOf(grid.element)});
  }
  addHolder({kRepeat, kernel::repeatDepth(op), kernel::countOf(op).index,
             op.getShared() ? use(library.code.constants.numbers(planes)) : -1,
             static_cast<int64_t>(changed.size()), numberSize},
            *op.getBody());
}

void StepWriter::addKernel(Operation *op) {
  const KernelSignature signature(op);
  const Library::Function &function =
      library.functionFor(op, signature, layout.batch, facts.tallies);
  words.insert(words.end(), {function.variant, kTable + 1 + std::ssize(function.bindings),
                             use(function.numbers)});
  for (const Binding binding : function.bindings)
    words.push_back(resolve(binding, signature));
}

int64_t StepWriter::resolve(Binding binding, const KernelSignature &signature) {
  const ArrayRef<Value> buffers = signature.buffers;
  switch (binding.kind) {
  case Binding::Kind::Table:
    return use(library.code.constants.table(signature.tables[binding.value], binding.element,
                                            binding.stride));
  case Binding::Kind::Constant:
    return use(binding.value);
  case Binding::Kind::FieldOffset:
    return signature.offsets[binding.value];
  case Binding::Kind::Offset:
    return layout.fixedStart + layout.plan.offset(buffers[binding.value]);
  case Binding::Kind::Slot:
    return layout.plan.slot(buffers[binding.value]);
  case Binding::Kind::LiveSlots:
    return use(library.code.constants.numbers(layout.plan.liveSlots(buffers[binding.value])));
  }
  llvm_unreachable("every kind of binding is handled");
}

Walker::Walker(Library &library)
    : Emitter(library.code.module, library.code.module.getLoc(), "walk"), library(library),
      frame(addParameter(ptr), i64), holder(addParameter(ptr), i64) {
  library.code.keep(function());
}

void Walker::finish() {
  const Expr end = holder[kSize];
  const Variable next = variable(holder[kHeld]);
  whileLoop([&] { return (*next < end) & equals(*field(Field::Progress), 0); },
            [&] {
              const Pointer step = holder + *next;
              next.set(*next + step[kSize]);
              when(step[kKind] >= 0, [&] { runKernel(step); }, [&] { runControl(step); });
            });
}

void Walker::walk(Pointer step) {
  LLVM::CallOp::create(builder, function(), toValues({frame.address(), step.address()}));
}

void Walker::runKernel(Pointer step) {
  const auto cases = llvm::to_vector(llvm::seq<int64_t>(std::ssize(library.variants)));
  const Value kind =
      arith::IndexCastOp::create(builder, builder.getIndexType(), step[kKind].value());
  auto choice = scf::IndexSwitchOp::create(builder, TypeRange(), kind, cases, cases.size());
  const OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&choice.getDefaultRegion());
  scf::YieldOp::create(builder);
  for (auto [region, variant] : llvm::zip(choice.getCaseRegions(), library.variants)) {
    builder.createBlock(&region);
    SmallVector<Value> arguments = toValues({frame.address(), (step + kTable).address()});
    for (Operation *callee : llvm::drop_begin(variant))
      arguments.push_back(LLVM::AddressOfOp::create(builder, cast<LLVM::LLVMFuncOp>(callee)));
    LLVM::CallOp::create(builder, cast<LLVM::LLVMFuncOp>(variant.front()), arguments);
    scf::YieldOp::create(builder);
  }
}

void Walker::runControl(Pointer step) {
  const auto is = [&](Control control) { return equals(step[kKind], int64_t{control}); };
  when(is(kCall), [&] { walk(step + -step[kDistance]); });
  when(is(kOnce),
       [&] { when(equals(field(Field::Counters)[step[kDepth]], 0), [&] { walk(step); }); });
  when(is(kRepeat), [&] { repeat(step); });
  if (!library.code.machine.isFreestanding)
    when(is(kSpread), [&] { offerSites(step); });
}

// A helper's scratch holds a copy of the frame, its own sums, and its own positions of rows.
LLVM::LLVMFuncOp Walker::partRunner() {
  Emitter part(library.code.module, library.code.module.getLoc(), "run_sites");
  const Pointer sites(part.addParameter(ptr), i8);
  const Pointer copy(part.addParameter(ptr), i64);
  const auto member = [&](size_t offset) { return Pointer(*(sites + offset).as(ptr), i64); };
  const Expr begin = part.addParameter(i64);
  const Expr end = part.addParameter(i64);
  const Pointer step = member(offsetof(approx_sites, step));
  copy.store(member(offsetof(approx_sites, workspace)).load(kFrameBytes / 8));
  fieldOf(copy, Field::FirstSite).store(begin);
  fieldOf(copy, Field::EndOfSites).store(end);
  fieldOf(copy, Field::Positions).store((copy.as(i8) + step[kSumsSize]).address());
  LLVM::CallOp::create(part.builder, function(), toValues({copy.address(), step.address()}));
  return library.code.keep(part.function());
}

void Walker::offerSites(Pointer step) {
  const Expr rows = *(frame.as(i8) + step[kRowCount]).as(i32);
  const Expr work = step[kPlaneWork] * *field(Field::Queries) + step[kRowWork] * rows;
  when(differs(*field(Field::Spread), 0) & (work >= APPROX_LEAST_SPREAD), [&] {
    const Pointer sites = local(i64, sizeof(approx_sites) / 8).as(i8);
    setMember(sites, offsetof(approx_sites, run),
              {builder, LLVM::AddressOfOp::create(builder, partRunner())});
    setMember(sites, offsetof(approx_sites, workspace), frame.address());
    setMember(sites, offsetof(approx_sites, step), step.address());
    setMember(sites, offsetof(approx_sites, count), step[kSites]);
    setMember(sites, offsetof(approx_sites, scratch_size),
              step[kSumsSize] + 4 * *field(Field::KeyCount));
    setMember(sites, offsetof(approx_sites, work), work);
    auto ran = LLVM::CallOp::create(
        builder, LLVM::LLVMFunctionType::get(i64, {ptr, ptr}),
        toValues({*field(Field::Spread).as(ptr), *field(Field::SpreadContext), sites.address()}));
    field(Field::FirstSite).store(0 - Expr(builder, ran.getResult()));
  });
  walk(step);
  field(Field::FirstSite).store(index(0));
}

void Walker::repeat(Pointer step) {
  const Expr count = *FieldBuffer::at(frame, step[kCount], i64).first;
  const Pointer counter = field(Field::Counters) + step[kDepth];
  const auto runInTurn = [&] {
    counter.store(index(0));
    whileLoop([&] { return (*counter < count) & equals(*field(Field::Progress), 0); },
              [&] {
                walk(step);
                counter.store(*counter + 1);
              });
  };
  if (library.code.machine.isFreestanding)
    return runInTurn();
  when((step[kPlanes] >= 0) & differs(*field(Field::Share), 0) & (count > 1),
       [&] { offerRounds(step, count); }, runInTurn);
}

void Walker::offerRounds(Pointer step, Expr count) {
  const Pointer rounds = local(i64, sizeof(approx_rounds) / 8).as(i8);
  const auto set = [&](size_t offset, Expr value) { setMember(rounds, offset, value); };
  set(offsetof(approx_rounds, run), {builder, LLVM::AddressOfOp::create(builder, function())});
  set(offsetof(approx_rounds, workspace), frame.address());
  set(offsetof(approx_rounds, steps), step.address());
  set(offsetof(approx_rounds, round), field(Field::Counters).address());
  set(offsetof(approx_rounds, progress), field(Field::Progress).address());
  set(offsetof(approx_rounds, count), count);
  set(offsetof(approx_rounds, planes),
      (Pointer(*field(Field::Constants), i8) + step[kPlanes]).address());
  set(offsetof(approx_rounds, plane_count), step[kPlaneCount]);
  set(offsetof(approx_rounds, number_size), step[kNumberSize]);
  const auto type =
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(ptr.getContext()), {ptr, ptr});
  LLVM::CallOp::create(
      builder, type,
      toValues({*field(Field::Share).as(ptr), *field(Field::ShareContext), rounds.address()}));
}

} // namespace approx::cpu
