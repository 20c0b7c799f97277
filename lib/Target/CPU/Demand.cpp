// Follows a program as if every neuron emitted, every row reached every site, and no range of the
// arena were used twice before a clear. If this were too little, a query would only fail.
#include "Workspace.h"

using namespace mlir;

namespace approx::cpu {
namespace {

class Follower {
public:
  explicit Follower(const Machine &machine) : machine(machine) {}

  void follow(Block &kernels) {
    for (Operation &op : kernels)
      if (isa<kernel::ClearOp>(op)) {
        now = {};
      } else if (auto call = dyn_cast<kernel::CallOp>(op)) {
        follow(*call.callee().getBody());
      } else if (auto once = dyn_cast<kernel::OnceOp>(op)) {
        follow(*once.getBody());
      } else if (auto repeat = dyn_cast<kernel::RepeatOp>(op)) {
        // Each later round begins after the rows that the first has kept.
        follow(*repeat.getBody());
        follow(*repeat.getBody());
      } else if (!isa<kernel::RoutineOp>(op)) {
        add(&op);
      }
  }

  Demand peak;

private:
  void add(Operation *op) {
    if (isa<kernel::LoadOp>(op))
      now.keys = kFormsPerRun;
    for (const Value rows : op->getResults())
      if (isa<kernel::RowsType>(rows.getType()) && kernel::hasListed(rows)) {
        const RowFormat format(rows, machine);
        const int64_t count = now.keys * kernel::gridOf(rows).sites;
        now.arena += static_cast<int64_t>(
            llvm::alignTo(4 * count, 64) +
            llvm::alignTo((count + 1) * (format.entryBytes + format.maskBytes), 64));
      }
    op->walk([&](kernel::EmitOp) { now.keys += kernel::Loop(op).grid().neurons(); });
    peak = {std::max(peak.keys, now.keys), std::max(peak.arena, now.arena)};
  }

  const Machine &machine;
  Demand now;
};

} // namespace

Demand Demand::of(func::FuncOp program, const Machine &machine) {
  Follower follower(machine);
  follower.follow(program.front());
  return follower.peak;
}

} // namespace approx::cpu
