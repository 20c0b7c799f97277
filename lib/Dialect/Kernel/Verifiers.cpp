#include "approx/Dialect/Kernel/Kernel.h"

using namespace mlir;

namespace approx::kernel {
namespace {

/// The kernel whose body holds `op`.
Loop enclosingLoop(Operation *op) {
  for (Operation *parent = op->getParentOp(); parent; parent = parent->getParentOp())
    if (const Loop loop{parent})
      return loop;
  op->emitOpError("must be in the body of a map or a contraction");
  return Loop(nullptr);
}

LogicalResult verifyBlock(Operation *op, TypeRange arguments, TypeRange yielded) {
  Block &block = op->getRegion(0).front();
  if (!llvm::equal(block.getArgumentTypes(), arguments))
    return op->emitOpError() << "must have a region that takes (" << arguments << ")";
  auto yield = dyn_cast<YieldOp>(block.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), yielded))
    return op->emitOpError() << "must have a region that yields (" << yielded << ")";
  return success();
}

LogicalResult verifyLoop(Loop loop, size_t sums, bool takesRows) {
  Operation *op = loop.operation();
  const Grid grid = loop.grid();
  if (!llvm::all_of(loop.planes().getTypes(), llvm::IsaPred<PlaneType>))
    return op->emitOpError("may give rows only as its last result");
  for (const Value result : op->getResults())
    if (gridOf(result) != grid)
      return op->emitOpError("must give results on its own grid");
  if ((takesRows || loop.emits()) && !loop.rows())
    return op->emitOpError("takes or emits rows, so it must give rows");
  if (loop.rows() && isBatched(op))
    return op->emitOpError("gives rows, which a batched program has none of");
  if (!takesRows && !loop.body().getOps<ScanOp>().empty())
    return op->emitOpError("scans, but takes no rows");
  return verifyBlock(op, SmallVector<Type>(sums, grid.element),
                     SmallVector<Type>(loop.planes().size(), grid.element));
}

InFlightDiagnostic needs(Operation *op, const Field &field) {
  return op->emitOpError() << "needs the program's " << (field.isResult ? "result" : "argument")
                           << " \"" << field.name << "\" to ";
}

LogicalResult verifyInteger(Operation *op, const Field &field) {
  if (field.size != 1 || !field.isInteger || field.hasRows)
    return needs(op, field) << "be one i64";
  return success();
}

template <typename Op>
LogicalResult verifyRowsAccess(Op op) {
  const Field field = fieldOf(op);
  const int64_t neurons = gridOf(op.getRows()).neurons();
  if (field.size != neurons || field.isInteger || !field.hasRows)
    return needs(op, field) << "be a tensor<?x" << neurons << "xf64>";
  return net::verifyOrder(op, op.getOrder(), neurons);
}

template <typename Op>
LogicalResult verifyNeuronAccess(Op op) {
  const Loop loop = enclosingLoop(op);
  const ElementsAttr order = op.getOrderAttr();
  if (!loop || (order && failed(net::verifyOrder(op, order, loop.grid().neurons()))))
    return failure();
  const Field field = fieldOf(op);
  const auto offset = static_cast<int64_t>(op.getOffset());
  const int64_t end = offset + (order ? order.getNumElements() : 1);
  if (offset < 0 || end > field.size)
    return needs(op, field) << "have at least " << end << " numbers";
  return op.getRow() && !field.hasRows ? needs(op, field) << "have rows" : success();
}

LogicalResult verifySameShape(Operation *op, Value buffer) {
  const Loop loop = enclosingLoop(op);
  if (loop && loop.grid() != gridOf(buffer))
    return op->emitOpError("must use a buffer on its kernel's grid");
  return success(static_cast<bool>(loop));
}

LogicalResult verifyColumn(Operation *op, uint64_t column) {
  if (column >= kMostTallies)
    return op->emitOpError() << "needs a column below " << kMostTallies;
  return success(static_cast<bool>(enclosingLoop(op)));
}

bool isOnlyListed(Value rows) { return hasListed(rows) && !hasFresh(rows); }

/// Checks the kernels of a routine or of a `kernel.once`.
LogicalResult verifyGiving(Operation *op) {
  Block &kernels = op->getRegion(0).front();
  auto give = dyn_cast<GiveOp>(kernels.back());
  const auto isOwn = [&](Value rows) {
    return rows.getParentBlock() == &kernels && isa<OpResult>(rows) && isOnlyListed(rows);
  };
  if (!give || !llvm::all_of(give.getRows(), isOwn))
    return op->emitOpError("must end by giving listed rows that it made");
  if (holds<RepeatOp, ClearOp, LoadOp, StoreOp, ReportOp, EmitOp, SetOp, WriteOp>(op))
    return op->emitOpError("may only carry rows on, and add to their tallies");
  return success();
}

SmallVector<Shape> shapesOf(ValueRange buffers) {
  return llvm::map_to_vector(buffers, [](Value buffer) -> Shape { return gridOf(buffer); });
}

} // namespace

LogicalResult MapOp::verifyRegions() {
  if (getOver() && gridOf(getOver()) != getGrid())
    return emitOpError("must be over rows on its own grid");
  if (getLists() && (getOver() || !getLists().getDefiningOp<RelistOp>()))
    return emitOpError("takes either rows, or lists from kernel.relist");
  return verifyLoop(Loop(*this), 0, getOver() || getLists());
}

LogicalResult ContractOp::verify() {
  const size_t terms = getTerms().size();
  if (getPlanes().size() != terms * getAbsolute().size() ||
      (!getRows().empty() && getRows().size() != terms) || getNumOperands() == 0)
    return emitOpError(
        "needs, for each term, one plane for each sum and rows if any term has them");
  if (getAbsolute().size() > kMostSums)
    return emitOpError() << "can make at most " << kMostSums << " sums";
  SmallVector<Shape> inputs;
  for (size_t term = 0; term < terms; ++term) {
    SmallVector<Value> buffers(planesOf(term));
    if (!getRows().empty())
      buffers.push_back(getRows()[term]);
    if (!llvm::all_equal(llvm::map_range(buffers, gridOf)) ||
        gridOf(buffers[0]).element != getGrid().element)
      return emitOpError("must give a term buffers on one grid, in its own precision");
    inputs.push_back(gridOf(buffers[0]));
  }
  if (failed(net::verifyTerms(*this, getTerms(), inputs, getGrid())))
    return failure();
  SmallVector<Grid> matrices;
  for (const net::TermAttr term : getTerms().getAsRange<net::TermAttr>())
    if (term.isIndexed())
      matrices.push_back(gridOfMatrices(term, getGrid().element));
  if (!llvm::equal(matrices, llvm::map_range(getWeights(), gridOf)))
    return emitOpError("needs the matrices of each indexed term as a plane");
  if (llvm::any_of(getWanted(), [&](Value plane) { return gridOf(plane) != getGrid(); }))
    return emitOpError("needs the planes in `wanted` on its own grid");
  const int64_t least =
      std::min(depthFor(Summing::ByEdge, getTerms()),
               getRows().empty() ? depthFor(Summing::ByBlock, getTerms()) : INT64_MAX);
  if (static_cast<int64_t>(getDepth()) < least)
    return emitOpError() << "cannot be summed within a depth below " << least;
  if (getCompensated() &&
      (!getGrid().element.isF64() || !getRows().empty() || !getWeights().empty() ||
       isBatched(*this) || getAbsolute().size() % 2 != 0 ||
       llvm::is_contained(getAbsolute(), true) || summingFor(*this) != Summing::Running))
    return emitOpError(
        "can be compensated only for pairs of signed planes of f64, with constant "
        "matrices and the depth of one running sum, in a program that is not batched");
  if (auto merge = getLists() ? getLists().getDefiningOp<MergeOp>() : nullptr) {
    if (!getLists().hasOneUse() || merge.getTerms() != getTerms() ||
        !llvm::equal(merge.getRows(), getRows()) ||
        static_cast<int64_t>(merge.getSites()) != getGrid().sites)
      return emitOpError("needs lists of its own, merged from the same rows and terms");
  }
  return success();
}

LogicalResult ContractOp::verifyRegions() {
  return verifyLoop(Loop(*this), getAbsolute().size(), !getRows().empty());
}

LogicalResult GatherOp::verify() {
  const Grid grid = gridOf(getResult());
  if (grid.element != gridOf(getSource()).element || run() == 0 ||
      run() * grid.neurons() != getTable().getNumElements())
    return emitOpError("needs one precision, and equally many entries for each neuron");
  return net::verifyIndices(*this, getTable(), gridOf(getSource()).neurons());
}

LogicalResult MergeOp::verify() {
  if (getTerms().empty())
    return emitOpError("needs a term");
  const int64_t channels = cast<net::TermAttr>(getTerms()[0]).outputChannels();
  return net::verifyTerms(*this, getTerms(), shapesOf(getRows()),
                          {static_cast<int64_t>(getSites()), channels});
}

LogicalResult RelistOp::verify() {
  if (getLists().use_empty()) // Its kernel was dead. `--kernel-list-rows` drops it too.
    return success();
  const Loop user(getLists().hasOneUse() ? *getLists().user_begin() : nullptr);
  if (!user || user.grid() != gridOf(getRows()))
    return emitOpError("must serve one kernel, on the grid of its rows");
  return hasListed(getRows()) ? success() : emitOpError("needs rows that have lists");
}

LogicalResult LoadOp::verify() {
  if (isBatched(*this))
    return emitOpError("makes rows, which a batched program has none of");
  return failed(verifyRowsAccess(*this)) ? failure() : verifyInteger(*this, countOf(*this));
}

LogicalResult StoreOp::verify() {
  if (!isOnlyListed(getRows()))
    return emitOpError("needs rows that are all listed");
  return verifyRowsAccess(*this);
}

LogicalResult RepeatOp::verifyRegions() {
  if (getBody()->getNumArguments() != 1 || !isa<CounterType>(getBody()->getArgument(0).getType()))
    return emitOpError("must have a region that takes a counter");
  if (repeatDepth(*this) >= kDeepestRepeat)
    return emitOpError("is nested too deeply");
  if (getShared() && (repeatDepth(*this) > 0 || holds<WriteOp, ReportOp>(*this)))
    return emitOpError("can be shared only if it is in no other, and has no write or report");
  return verifyInteger(*this, countOf(*this));
}

LogicalResult RoutineOp::verifyRegions() {
  if (!(*this)->getParentOp()->hasAttr(kArguments))
    return emitOpError("must be directly in a program");
  const auto fits = [&](Operation *user) {
    auto call = dyn_cast<CallOp>(user);
    return call && llvm::equal(call.getInputs().getTypes(), getBody()->getArgumentTypes()) &&
           llvm::equal(call.getResultTypes(), getBody()->back().getOperandTypes());
  };
  if (getBody()->empty() || (*this)->use_empty() || !llvm::all_of((*this)->getUsers(), fits))
    return emitOpError("must be called, and with the types that it takes and gives");
  return verifyGiving(*this);
}

LogicalResult CallOp::verify() {
  Block *block = (*this)->getBlock();
  if (!callee() || !llvm::hasSingleElement(block->getOps<CallOp>()))
    return emitOpError("must call a routine, and be the only call in its block");
  for (auto [input, argument] : llvm::zip(getInputs(), callee().getBody()->getArguments())) {
    if (isa<CounterType>(input.getType())) {
      if (depthOfCounter(input) != depthOfCounter(argument))
        return emitOpError("must pass a counter of the same depth as the other calls do");
    } else if (input.getParentBlock() != block || isa<BlockArgument>(input) ||
               !isOnlyListed(input) || llvm::count(getInputs(), input) > 1) {
      return emitOpError("must pass listed rows that its own block made, each of them once");
    } else if (isSparse(input) && isScanned(input) != isScanned(argument)) {
      return emitOpError("must pass sparse rows that a scan has set, if any call does");
    }
  }
  return success();
}

LogicalResult OnceOp::verifyRegions() {
  if (getBody()->empty() || getBody()->getNumArguments() > 0 || holds<CallOp, TallyOp>(*this) ||
      !llvm::equal(getResultTypes(), getBody()->back().getOperandTypes()))
    return emitOpError("must have a region that only makes its results");
  return verifyGiving(*this);
}

LogicalResult PickOp::verify() {
  if (getInputs().empty() || getInputs().size() != getNumResults() ||
      llvm::count_if(getOperandTypes(), llvm::IsaPred<RowsType>) != 1 ||
      !isa<RowsType>(getInputs().back().getType()))
    return emitOpError("takes planes and then rows, and gives as many");
  const Grid grid = gridOf(getInputs().back());
  for (auto [input, result] : llvm::zip(getInputs(), getResults()))
    if (gridOf(input) != grid || gridOf(result) != Grid{{1, 1}, grid.element} || isSparse(result) ||
        input.getType().getTypeID() != result.getType().getTypeID())
      return emitOpError("must give one neuron of each input");
  if (hasFresh(getInputs().back()))
    return emitOpError("cannot pick from fresh rows");
  return success(succeeded(net::verifyOrder(*this, getOrder(), grid.neurons())) &&
                 succeeded(verifyInteger(*this, fieldOf(*this))));
}

LogicalResult ReportOp::verify() {
  if (!hasFresh(getRows()))
    return emitOpError("needs rows from a body that emits");
  return net::verifyOrder(*this, getOrder(), gridOf(getRows()).neurons());
}

LogicalResult GetOp::verify() { return verifySameShape(*this, getPlane()); }
LogicalResult SetOp::verify() { return verifySameShape(*this, getPlane()); }
LogicalResult PeekOp::verify() { return verifySameShape(*this, getRows()); }
LogicalResult RoundOp::verify() { return success(static_cast<bool>(enclosingLoop(*this))); }

LogicalResult TallyOp::verify() {
  if (isBatched(*this) && (getCondition() || getLargest()))
    return emitOpError("must be a plain sum in a batched program");
  if (!isBatched(*this) && !isa<ScanOp>((*this)->getParentOp()))
    return emitOpError("must be in a scan, or in a batched program");
  return verifyColumn(*this, getColumn());
}

LogicalResult PokeOp::verify() {
  return isSparse(getRows()) ? emitOpError("cannot change sparse rows")
                             : verifySameShape(*this, getRows());
}

LogicalResult TotalOp::verify() {
  if (isBatched(*this) && (getIdentity() || getLargest()))
    return emitOpError("must read the query's own sum in a batched program");
  if (!isBatched(*this) && !getIdentity() && !isa<ScanOp>((*this)->getParentOp()))
    return emitOpError("needs an identity outside a scan");
  return verifyColumn(*this, getColumn());
}

LogicalResult LookupOp::verify() {
  const Loop loop = enclosingLoop(*this);
  return loop ? net::verifyNeuronTable(*this, "the table", getTable(), loop.grid()) : failure();
}

LogicalResult ReadOp::verify() { return verifyNeuronAccess(*this); }
LogicalResult WriteOp::verify() { return verifyNeuronAccess(*this); }

LogicalResult WhereOp::verifyRegions() {
  if (!llvm::equal(getOtherwise().getTypes(), getResultTypes()))
    return emitOpError("must give the types that it takes");
  if (holds<TallyOp, TotalOp>(*this))
    return emitOpError("may not touch tallies");
  return verifyBlock(*this, {}, getResultTypes());
}

LogicalResult ScanOp::verifyRegions() {
  if (!llvm::equal(getOperandTypes(), getResultTypes()))
    return emitOpError("must give a state of the type that it takes");
  SmallVector<Type> arguments(2, enclosingLoop(*this).grid().element);
  llvm::append_range(arguments, getOperandTypes());
  return verifyBlock(*this, arguments, ArrayRef(arguments).drop_front());
}

LogicalResult EmitOp::verifyRegions() {
  return verifyBlock(*this, {}, SmallVector<Type>(2, enclosingLoop(*this).grid().element));
}

} // namespace approx::kernel
