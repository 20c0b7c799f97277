#include "approx/Dialect/Kernel/Kernel.h"

#include "approx/Support/Rounding.h"
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>

using namespace mlir;

#include "KernelDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "KernelTypes.cpp.inc"
#define GET_OP_CLASSES
#include "KernelOps.cpp.inc"

namespace approx::kernel {
namespace {

/// How many products of an edge meet in one sum.
int64_t productsPerEdge(net::TermAttr term) { return term.isDiagonal() ? 1 : term.inputChannels(); }

/// The largest total, over the edges of one output site, of `weight(term)`.
int64_t heaviestSite(ArrayAttr terms, function_ref<int64_t(net::TermAttr)> weight) {
  std::vector<int64_t> totals(1);
  for (const net::TermAttr term : terms.getAsRange<net::TermAttr>()) {
    const int64_t each = weight(term);
    const ArrayRef<int32_t> fanIn = term.fanIn();
    totals.resize(std::max(totals.size(), fanIn.size()));
    for (auto [total, edges] : llvm::zip(totals, fanIn))
      total += each * edges;
  }
  return *llvm::max_element(totals);
}

} // namespace

void KernelDialect::initialize() {
  addTypes<PlaneType, RowsType, ListsType, CounterType, RoutineType>();
  addOperations<
#define GET_OP_LIST
#include "KernelOps.cpp.inc"
      >();
}

Grid gridOf(Value buffer) {
  auto plane = dyn_cast<PlaneType>(buffer.getType());
  return plane ? plane.getGrid() : cast<RowsType>(buffer.getType()).getGrid();
}

Grid gridOfMatrices(net::TermAttr term, Type element) {
  const int64_t channels = term.outputChannels();
  return {{term.getMatrices().getNumElements() / channels, channels}, element};
}

bool isSparse(Value buffer) {
  auto plane = dyn_cast<PlaneType>(buffer.getType());
  return plane ? plane.getSparse() : cast<RowsType>(buffer.getType()).getSparse();
}

Grid Loop::grid() const {
  auto map = dyn_cast<MapOp>(op);
  return map ? map.getGrid() : cast<ContractOp>(op).getGrid();
}

Value Loop::rows() const {
  const bool hasRows = op->getNumResults() > 0 && isa<RowsType>(op->getResults().back().getType());
  return hasRows ? op->getResults().back() : Value();
}

void forEachKernel(Block &block, function_ref<void(Operation *)> visit) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    const bool isHolder = holdsKernels(&op);
    if (!op.hasTrait<OpTrait::IsTerminator>())
      visit(&op);
    if (isHolder)
      forEachKernel(op.getRegion(0).front(), visit);
  }
}

int64_t repeatDepth(Operation *op) {
  auto repeat = op->getParentOfType<RepeatOp>();
  return repeat ? 1 + repeatDepth(repeat) : 0;
}

int64_t depthOfCounter(Value counter) {
  return repeatDepth(sourceOf(counter).getParentBlock()->getParentOp());
}

Value sourceOf(Value value) {
  for (;;) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      auto routine = dyn_cast<RoutineOp>(argument.getOwner()->getParentOp());
      if (!routine || routine->use_empty())
        return value;
      value = routine->user_begin()->getOperand(1 + argument.getArgNumber());
      continue;
    }
    Operation *giver = value.getDefiningOp();
    if (auto call = dyn_cast<CallOp>(giver))
      giver = call.callee();
    else if (!isa<OnceOp>(giver))
      return value;
    value = giver->getRegion(0).front().back().getOperand(cast<OpResult>(value).getResultNumber());
  }
}

bool hasListed(Value rows) {
  // Only listed rows pass into and out of a region.
  if (isa<BlockArgument>(rows) || isa<LoadOp, CallOp, OnceOp>(rows.getDefiningOp()))
    return true;
  for (const Value operand : rows.getDefiningOp()->getOperands())
    if (isa<ListsType>(operand.getType()) ||
        (isa<RowsType>(operand.getType()) && (hasListed(operand) || hasFresh(operand))))
      return true;
  return false;
}

bool hasFresh(Value rows) {
  const Loop producer(rows.getDefiningOp());
  return producer && producer.emits();
}

bool isScanned(Value rows) {
  const Loop producer(sourceOf(rows).getDefiningOp());
  return producer && !producer.body().getOps<ScanOp>().empty();
}

int64_t depthFor(Summing order, ArrayAttr terms) {
  int64_t longest = 0;
  for (const net::TermAttr term : terms.getAsRange<net::TermAttr>())
    longest = std::max(longest, productsPerEdge(term));
  if (order == Summing::ByBlock && longest > kSumBlock)
    return kSumBlock + heaviestSite(terms, [](net::TermAttr term) {
             return llvm::divideCeilSigned(productsPerEdge(term), kSumBlock);
           });
  const int64_t byEdge = longest + heaviestSite(terms, [](net::TermAttr) { return 1; });
  return order == Summing::Running ? std::max(byEdge, heaviestSite(terms, productsPerEdge))
                                   : byEdge;
}

Summing summingFor(ContractOp contract) {
  for (const Summing order : {Summing::Running, Summing::ByEdge})
    if (depthFor(order, contract.getTerms()) <= static_cast<int64_t>(contract.getDepth()))
      return order;
  return Summing::ByBlock;
}

// The low sum adds up a share g(depth + 3) of those sizes, in two roundings for each product.
double compensatedError(int64_t depth) { return sumError(2 * depth + 4) * sumError(depth + 3); }

int64_t multiplyAdds(ArrayAttr terms) {
  int64_t total = 0;
  for (const net::TermAttr term : terms.getAsRange<net::TermAttr>())
    total += term.getEdges().getShapedType().getDimSize(0) * term.outputChannels() *
             (term.isDiagonal() ? 1 : term.inputChannels());
  return total;
}

RoutineOp CallOp::callee() { return getRoutine().getDefiningOp<RoutineOp>(); }

bool ScanOp::writes() {
  Block &step = getStep().front();
  return step.getTerminator()->getOperand(0) != step.getArgument(1);
}

} // namespace approx::kernel
