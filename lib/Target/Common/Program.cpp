#include "approx/Target/Common/Program.h"

#include <llvm/Support/FormatVariadic.h>

using namespace mlir;

namespace approx {
namespace {

bool isReadyForTargets(Operation &op) {
  if (auto map = dyn_cast<kernel::MapOp>(op))
    return !map.getOver();
  if (auto contract = dyn_cast<kernel::ContractOp>(op))
    return contract.getRows().empty() || contract.getLists();
  if (isa<kernel::MergeOp>(op))
    return op.hasOneUse();
  return isa<kernel::RankOp, kernel::PickOp, kernel::ReportOp>(op);
}

int64_t multiplyAdds(kernel::ContractOp contract) {
  int64_t total = 0;
  for (const net::TermAttr term : contract.getTerms().getAsRange<net::TermAttr>())
    total += term.getEdges().getShapedType().getDimSize(0) * term.outputChannels() *
             (term.isDiagonal() ? 1 : term.inputChannels());
  return total * std::ssize(contract.getAbsolute());
}

} // namespace

FailureOr<ProgramFacts> ProgramFacts::of(func::FuncOp program) {
  auto arguments = program->getAttrOfType<IntegerAttr>(kernel::kArguments);
  auto results = program->getAttrOfType<IntegerAttr>(kernel::kResults);
  if (!arguments || !results || program.isExternal() || program.getNumArguments() > 0)
    return program.emitError("is not a program of kernels");
  ProgramFacts facts{program.getName().str(), arguments.getInt(), results.getInt()};
  for (Operation &op : program.front().without_terminator()) {
    if (!isReadyForTargets(op))
      return op.emitOpError("is not ready for a target; run --kernel-list-rows first");
    ++facts.kernels;
    if (auto contract = dyn_cast<kernel::ContractOp>(op))
      facts.work += multiplyAdds(contract);
    if (auto report = dyn_cast<kernel::ReportOp>(op))
      facts.leastKeys += 2 * kernel::gridOf(report.getRows()).neurons();
  }
  return facts;
}

std::string kernelName(Operation *kernel) {
  const StringRef kind = kernel->getName().stripDialect();
  const kernel::Loop loop(kernel);
  return loop ? llvm::formatv("{0}_{1}x{2}", kind, loop.grid().sites, loop.grid().channels).str()
              : kind.str();
}

} // namespace approx
