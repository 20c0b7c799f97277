// Prints a body as the code of one thread, with a line for each op.
#include "Kernel.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::cuda {
namespace {

class BodyPrinter {
public:
  BodyPrinter(Kernel &k, kernel::Loop loop) : k(k), loop(loop), grid(loop.grid()) {}

  LogicalResult run() {
    for (const Value result : loop.operation()->getResults())
      k.use(result);
    loop.body().walk([&](Operation *op) {
      if (isa<kernel::GetOp, kernel::SetOp, kernel::PeekOp, kernel::PokeOp>(op))
        k.use(op->getOperand(0));
    });
    for (const BlockArgument sum : loop.body().getArguments())
      define(sum, text("sums.sum({0})", sum.getArgNumber()));
    for (auto [plane, value] : llvm::zip(loop.planes(), print(loop.body())))
      k.line("{0} = {1};", placeIn(plane), value);
    return success(isExact);
  }

private:
  using Names = SmallVector<std::string>;

  /// Returns what the block yields.
  Names print(Block &block) {
    for (Operation &op : block.without_terminator())
      print(&op);
    return namesOf(block.getTerminator()->getOperands());
  }

  void print(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](kernel::GetOp get) { define(get, placeIn(get.getPlane())); })
        .Case([&](kernel::SetOp set) { assign(placeIn(set.getPlane()), set.getValue()); })
        .Case([&](kernel::PeekOp peek) { define(peek, entryIn(peek.getRows())); })
        .Case([&](kernel::PokeOp poke) { assign(entryIn(poke.getRows()), poke.getValue()); })
        .Case([&](kernel::RoundOp round) { define(round, counter(round)); })
        .Case([&](kernel::TallyOp tally) { printTally(tally); })
        .Case([&](kernel::TotalOp total) { define(total, tallyOf(total)); })
        .Case([&](kernel::LookupOp lookup) { define(lookup, entryOf(lookup)); })
        .Case([&](kernel::ReadOp read) { printRead(read); })
        .Case([&](kernel::WriteOp write) { printWrite(write); })
        .Case([&](kernel::WhereOp where) { printWhere(where); })
        .Case([&](kernel::ScanOp scan) { printScan(scan); })
        .Case([&](kernel::EmitOp emit) { printEmit(emit); })
        .Default([&](Operation *scalar) { printScalar(scalar); });
  }

  Names namesOf(ValueRange values) const {
    return Names(llvm::map_range(values, [&](Value value) { return names.lookup(value); }));
  }

  void define(Value value, StringRef expression, StringRef qualifier = "const ") {
    const std::string name = "v" + std::to_string(names.size());
    names[value] = name;
    k.line("{0}{1} {2} = {3};", qualifier, spell(value.getType()), name, expression);
  }

  void assign(StringRef place, Value value) { k.line("{0} = {1};", place, names.lookup(value)); }

  std::string placeIn(Value plane) { return k.use(plane) + "[neuron.place()]"; }

  std::string entryIn(Value rows) { return text("scan.in({0})", k.use(rows)); }

  static std::string counter(kernel::RoundOp op) {
    return text("step.rounds[{0}]", kernel::depthOfCounter(op.getCounter()));
  }

  std::string entryOf(kernel::LookupOp op) {
    const int64_t stride = k.stride(grid);
    const bool isShared = op.getTable().getShapedType().getDimSize(0) == 1;
    const std::string table = k.weights(op.getTable(), op.getType(), stride);
    return text("{0}[neuron.at({1})]", table, k.number(isShared ? 0 : stride));
  }

  template <typename Op>
  std::string numberOf(Op op) {
    const kernel::Field field = kernel::fieldOf(op);
    std::string place = k.offsetOf(op);
    if (op.getRow())
      place += text(" + i64({0}) * {1}", names.lookup(op.getRow()), field.size);
    if (const ElementsAttr order = op.getOrderAttr()) {
      place += " + " + k.order(order, grid, k.stride(grid));
      place += text("[neuron.at({0})]", k.number(k.stride(grid)));
    }
    const bool mayBeLent = !field.isResult && !field.isInteger && !field.hasRows;
    return mayBeLent ? text("query.read(launch, {0}, {1})", field.index, place)
                     : text("{0}[{1}]", Kernel::numbers(field), place);
  }

  /// Empty if the field has no rows.
  template <typename Op>
  std::string hasRow(Op op) const {
    const kernel::Field field = kernel::fieldOf(op);
    return field.hasRows ? text("{0}.hasRow({1})", Kernel::buffer(field),
                                op.getRow() ? names.lookup(op.getRow()) : "0")
                         : "";
  }

  void printRead(kernel::ReadOp op) {
    const std::string exists = hasRow(op);
    const std::string number = numberOf(op);
    define(op, exists.empty() ? number : text("{0} ? {1} : bitcast(~u64(0))", exists, number));
  }

  void printWrite(kernel::WriteOp op) {
    const std::string exists = hasRow(op);
    assign((exists.empty() ? "" : "if (" + exists + ") ") + numberOf(op), op.getValue());
  }

  void printWhere(kernel::WhereOp op) {
    for (auto [result, other] : llvm::zip(op.getResults(), namesOf(op.getOtherwise())))
      define(result, other, "");
    k.line("if ({0}) {{", names.lookup(op.getCondition()));
    for (auto [result, value] : llvm::zip(namesOf(op.getResults()), print(op.getThen().front())))
      k.line("{0} = {1};", result, value);
    k.line("}");
  }

  static StringRef talliedRow(Operation *op) {
    return kernel::isBatched(op) ? "0" : "scan.row.identity";
  }

  std::string tallyOf(kernel::TotalOp op) {
    return op.getIdentity()
               ? text("query.total({0}, {1})", op.getColumn(), names.lookup(op.getIdentity()))
               : text("*query.tallyOf({0}, {1})", op.getColumn(), talliedRow(op));
  }

  // Peers vote on the condition, since they would hang if only some of them tallied.
  void printTally(kernel::TallyOp op) {
    const Value condition = op.getCondition();
    k.line("{0}query.tally<{1}>(neuron, {2}, {4}, {3});",
           condition ? text("if (__any_sync(neuron.peerMask(), {0})) ", names.lookup(condition))
                     : "",
           op.getLargest(), op.getColumn(), names.lookup(op.getValue()), talliedRow(op));
  }

  void printScan(kernel::ScanOp op) {
    Block &step = op.getStep().front();
    const std::string rows = k.use(loop.rows());
    for (auto [state, initial] : llvm::zip(op.getResults(), namesOf(op.getInitial())))
      define(state, initial, "");
    const Names states = namesOf(op.getResults());
    k.line("ROLLED_FOR (Scan<decltype({0})> scan(query, {0}, neuron, span); scan.next();) {{",
           rows);
    Names arguments{"scan.row.key", "scan.row.entry"};
    arguments.append(states);
    for (auto [argument, expression] : llvm::zip(step.getArguments(), arguments))
      if (!argument.use_empty())
        define(argument, expression);
    const Names next = print(step);
    if (op.writes())
      k.line("{0} = {1};", entryIn(loop.rows()), next[0]);
    for (auto [state, value] : llvm::zip(states, llvm::drop_begin(next)))
      k.line("{0} = {1};", state, value);
    k.line("}");
  }

  void printEmit(kernel::EmitOp op) {
    const bool isUsed = !op.getIdentity().use_empty();
    if (isUsed)
      define(op.getIdentity(), "-1", "");
    k.line("if ({0}) {{", names.lookup(op.getCondition()));
    const Names row = print(op.getRow().front());
    k.line("{0}query.emit(neuron, {1}, {2});", isUsed ? names.lookup(op.getIdentity()) + " = " : "",
           row[0], row[1]);
    k.line("}");
  }

  void printScalar(Operation *op) {
    if (const auto expression = spellScalar(op, namesOf(op->getOperands())))
      define(op->getResult(0), *expression);
    else if (std::exchange(isExact, false))
      op->emitOpError("has no exact form in CUDA, so a body cannot use it");
  }

  Kernel &k;
  kernel::Loop loop;
  const Grid grid;
  DenseMap<Value, std::string> names;
  bool isExact = true;
};

} // namespace

LogicalResult printBody(Kernel &k, kernel::Loop loop) { return BodyPrinter(k, loop).run(); }

} // namespace approx::cuda
