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
  Block &block = program.front();
  DenseMap<Operation *, int64_t> steps;
  for (auto [step, op] : llvm::enumerate(block))
    steps[&op] = static_cast<int64_t>(step);

  Ranges fixed;
  Ranges slotRanges;
  for (Operation &op : block) {
    for (const Value result : op.getResults()) {
      const Value buffer = ownerOf(result);
      if (offsets.contains(buffer))
        continue;
      int64_t until = steps[buffer.getDefiningOp()];
      for (Operation *user : buffer.getUsers())
        until = std::max(until, steps[block.findAncestorOpInBlock(*user)]);
      const auto size = static_cast<int64_t>(llvm::alignTo(fixedBytes(buffer) + 1, 64));
      offsets[buffer] = fixed.take(size, steps[&op], until);
      if (isa<kernel::RowsType>(buffer.getType()) && kernel::hasListed(buffer))
        slots[buffer] = slotRanges.take(1, steps[&op], until);
    }
  }
  fixedEnd = fixed.end;
  slotEnd = slotRanges.end;
}

} // namespace approx
