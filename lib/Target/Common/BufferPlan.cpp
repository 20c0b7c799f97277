#include "approx/Target/Common/BufferPlan.h"

#include <llvm/ADT/EquivalenceClasses.h>

#include <map>
#include <queue>

using namespace mlir;

namespace approx {
namespace {

constexpr int64_t kForever = INT64_MAX;

/// First-fit allocation of ranges, each held until a given step.
class Ranges {
public:
  int64_t take(int64_t size, int64_t now, int64_t until) {
    for (; !held.empty() && held.top().until < now; held.pop())
      release(held.top().begin, held.top().end);
    const auto gap =
        llvm::find_if(gaps, [&](auto free) { return free.second - free.first >= size; });
    const auto [begin, limit] = *gap;
    gaps.erase(gap);
    if (begin + size < limit)
      gaps[begin + size] = limit;
    held.push({until, begin, begin + size});
    end = std::max(end, begin + size);
    return begin;
  }

  int64_t end = 0;

private:
  struct Range {
    int64_t until, begin, end;
    auto operator<=>(const Range &) const = default;
  };

  void release(int64_t begin, int64_t limit) {
    if (auto next = gaps.extract(limit))
      limit = next.mapped();
    const auto after = gaps.lower_bound(begin);
    if (after != gaps.begin() && std::prev(after)->second == begin)
      begin = std::prev(after)->first;
    gaps[begin] = limit;
  }

  std::priority_queue<Range, std::vector<Range>, std::greater<>> held;
  std::map<int64_t, int64_t> gaps{{0, kForever}}; ///< From where each begins to where it ends.
};

bool hasSlot(Value buffer) {
  return isa<kernel::RowsType>(buffer.getType()) && kernel::hasListed(buffer);
}

} // namespace

class BufferPlan::Planner {
public:
  Planner(BufferPlan &plan, func::FuncOp program, function_ref<int64_t(Value)> fixedBytes)
      : plan(plan), fixedBytes(fixedBytes) {
    numberSteps(program.front());
    slots.take(1, 0, kForever); // kKept
    // A routine can run at any later step, so its buffers come first and share no place.
    kernel::forEachKernel(program.front(), [&](Operation *op) {
      for (const Value result : op->getResults())
        if (!isa<kernel::RoutineType>(result.getType()) &&
            (op->getParentOfType<kernel::RoutineOp>() || aliases.contains(ownerOf(result))))
          place(ownerOf(result), 0, kForever);
    });
    std::vector<Value> live;
    placeAll(program.front(), live);
    plan.fixedEnd = fixed.end;
    plan.slotEnd = slots.end;
  }

private:
  void numberSteps(Block &program) {
    int64_t step = 0;
    kernel::forEachKernel(program, [&](Operation *op) {
      ++step;
      // An op that holds kernels ends at the step of the last of them.
      for (Operation *around = op; around->getBlock() != program.getParentOp()->getBlock();
           around = around->getParentOp())
        ends[around] = step;
      if (auto call = dyn_cast<kernel::CallOp>(op)) {
        calls.push_back(step);
        alias(call.getInputs(), call.callee().getBody()->getArguments());
        alias(call.getResults(), call.callee().getBody()->back().getOperands());
      } else if (auto once = dyn_cast<kernel::OnceOp>(op)) {
        alias(once.getResults(), once.getBody()->back().getOperands());
      }
    });
    // The planes that a routine reads must last until its last call.
    for (auto routine : llvm::reverse(program.getOps<kernel::RoutineOp>()))
      ends[routine] = lastUse(routine);
  }

  void alias(ValueRange some, ValueRange others) {
    for (auto [one, other] : llvm::zip(some, others))
      if (hasSlot(one))
        aliases.unionSets(one, other);
  }

  /// A routine that gives rows uses them last, after all its kernels.
  int64_t lastUse(Value value) const {
    int64_t until = ends.lookup(value.getDefiningOp());
    for (Operation *user : value.getUsers()) {
      Operation *step = value.getParentBlock()->findAncestorOpInBlock(*user);
      until = std::max(until, isa<kernel::GiveOp>(step) ? ends.at(step->getPrevNode()) + 1
                                                        : ends.at(step));
    }
    return until;
  }

  bool isKept(Value rows) const {
    const auto isOfOnce = [](Operation *user) {
      return isa<kernel::GiveOp>(user) && isa<kernel::OnceOp>(user->getParentOp());
    };
    // Rows that a repeat uses are needed again after the call in it.
    const auto call = llvm::upper_bound(calls, ends.at(rows.getDefiningOp()));
    return llvm::any_of(rows.getUsers(), isOfOnce) ||
           (call != calls.end() && *call < lastUse(rows) + isUsedInRepeat(rows));
  }

  static bool isUsedInRepeat(Value rows) {
    return llvm::any_of(rows.getUsers(), [&](Operation *user) {
      return isa<kernel::RepeatOp>(rows.getParentBlock()->findAncestorOpInBlock(*user));
    });
  }

  void place(Value buffer, int64_t now, int64_t until) {
    if (plan.offsets.contains(buffer))
      return;
    const auto size = static_cast<int64_t>(llvm::alignTo(fixedBytes(buffer) + 1, 64));
    const int64_t offset = fixed.take(size, now, until);
    const int64_t slot = hasSlot(buffer) ? slots.take(1, now, until) : kKept;
    SmallVector<Value> names{buffer};
    if (aliases.contains(buffer))
      names.assign(aliases.findLeader(buffer), aliases.member_end());
    for (const Value name : names) {
      plan.offsets[name] = offset;
      plan.slots[name] = slot;
    }
  }

  /// `live` holds the rows that may still be needed, apart from those that are kept.
  void placeAll(Block &block, std::vector<Value> &live) {
    for (Operation &op : block) {
      if (auto routine = dyn_cast<kernel::RoutineOp>(op)) {
        std::vector<Value> own;
        llvm::copy_if(routine.getBody()->getArguments(), std::back_inserter(own), hasSlot);
        placeAll(*routine.getBody(), own);
      } else if (kernel::holdsKernels(&op)) {
        placeAll(op.getRegion(0).front(), live);
      } else {
        for (const Value result : op.getResults())
          placeResult(ownerOf(result), ends.at(&op), live);
      }
    }
  }

  void placeResult(Value buffer, int64_t now, std::vector<Value> &live) {
    if (plan.neighbours.contains(buffer))
      return;
    place(buffer, now, lastUse(buffer));
    if (!hasSlot(buffer))
      return;
    std::erase_if(live, [&](Value rows) { return lastUse(rows) < now; });
    SmallVector<int64_t> table{std::ssize(live) + 1, kKept};
    for (const Value rows : live)
      table.push_back(plan.slot(rows));
    table.push_back(isKept(buffer) ? kKept : plan.slot(buffer));
    plan.neighbours[buffer] = table;
    if (!isKept(buffer))
      live.push_back(buffer);
  }

  BufferPlan &plan;
  function_ref<int64_t(Value)> fixedBytes;
  DenseMap<Operation *, int64_t> ends;
  std::vector<int64_t> calls; ///< Their steps, in order.
  llvm::EquivalenceClasses<Value> aliases;
  Ranges fixed;
  Ranges slots;
};

Value BufferPlan::ownerOf(Value buffer) {
  return isa<kernel::ListsType>(buffer.getType()) ? kernel::Loop(*buffer.user_begin()).rows()
                                                  : buffer;
}

BufferPlan::BufferPlan(func::FuncOp program, function_ref<int64_t(Value)> fixedBytes) {
  const Planner planner(*this, program, fixedBytes);
}

} // namespace approx
