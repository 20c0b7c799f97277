#include "Steps.h"

#include "approx/module.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace approx::cpu {
namespace {

enum Control : int64_t { kRepeat = -1, kOnce = -2, kRoutine = -3, kCall = -4 };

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
};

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
      .Default([&](Operation *kernel) { addKernel(kernel); });
}

/// `head` is the kind, and the words from `kDepth` on.
void StepWriter::addHolder(ArrayRef<int64_t> head, Block &kernels) {
  const int64_t first = std::ssize(words);
  words.insert(words.end(), {head.front(), 0, kHeld + std::ssize(head)});
  llvm::append_range(words, head.drop_front());
  for (Operation &op : kernels)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      add(&op);
  words[first + kSize] = std::ssize(words) - first;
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
  when((step[kPlanes] >= 0) & differs(*field(Field::Share), 0) & (count > 1),
       [&] { offerRounds(step, count); }, runInTurn);
}

void Walker::offerRounds(Pointer step, Expr count) {
  const Pointer rounds = local(i64, sizeof(approx_rounds) / 8).as(i8);
  const auto set = [&](size_t offset, Expr value) {
    (rounds + offset).as(value.type()).store(value);
  };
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
