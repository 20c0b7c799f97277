#include "approx/Target/Common/BufferPlan.h"

#include <map>

using namespace mlir;

namespace approx {
namespace {

/// First-fit allocation of ranges, each held until a given step.
class Ranges {
public:
  int64_t take(int64_t size, int64_t now, int64_t until) {
    std::erase_if(held, [&](const auto &range) { return range.second.until < now; });
    int64_t begin = 0;
    for (const auto &[start, range] : held) {
      if (start - begin >= size)
        break;
      begin = range.end;
    }
    held[begin] = {begin + size, until};
    end = std::max(end, begin + size);
    return begin;
  }

  SmallVector<int32_t> heldApartFrom(int64_t begin) const {
    SmallVector<int32_t> others;
    for (const auto &[start, range] : held)
      if (start != begin)
        others.push_back(static_cast<int32_t>(start));
    return others;
  }

  int64_t end = 0;

private:
  struct Range {
    int64_t end;
    int64_t until;
  };
  std::map<int64_t, Range> held;
};

} // namespace

Value BufferPlan::ownerOf(Value buffer) {
  return isa<kernel::ListsType>(buffer.getType()) ? kernel::Loop(*buffer.user_begin()).rows()
                                                  : buffer;
}

BufferPlan::BufferPlan(func::FuncOp program, function_ref<int64_t(Value)> fixedBytes) {
  // A repeat ends at the step of the last kernel in it.
  DenseMap<Operation *, int64_t> ends;
  int64_t step = 0;
  kernel::forEachKernel(program.front(), [&](Operation *op) {
    ++step;
    for (; op; op = op->getParentOfType<kernel::RepeatOp>())
      ends[op] = step;
  });

  Ranges fixed;
  Ranges slotRanges;
  kernel::forEachKernel(program.front(), [&](Operation *op) {
    for (const Value result : op->getResults()) {
      const Value buffer = ownerOf(result);
      if (offsets.contains(buffer))
        continue;
      int64_t until = ends[buffer.getDefiningOp()];
      for (Operation *user : buffer.getUsers())
        until = std::max(until, ends[op->getBlock()->findAncestorOpInBlock(*user)]);
      const auto size = static_cast<int64_t>(llvm::alignTo(fixedBytes(buffer) + 1, 64));
      offsets[buffer] = fixed.take(size, ends[op], until);
      if (isa<kernel::RowsType>(buffer.getType()) && kernel::hasListed(buffer)) {
        slots[buffer] = slotRanges.take(1, ends[op], until);
        neighbours[buffer] = slotRanges.heldApartFrom(slots[buffer]);
      }
    }
  });
  fixedEnd = fixed.end;
  slotEnd = slotRanges.end;
}

} // namespace approx
