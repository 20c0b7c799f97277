// The kernels without a body. Each is a few calls into Skeletons/Lists.cuh and Keys.cuh.
#include "Kernel.h"

#include "approx/Support/Table.h"
#include "approx/Target/Common/BufferPlan.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace approx::cuda {
namespace {

Blocks eachSiteOf(Value buffer) { return {kernel::gridOf(BufferPlan::ownerOf(buffer)).sites}; }

void printMergePass(Kernel &k, kernel::MergeOp op, bool fills) {
  k.begin(fills ? "fill" : "count", eachSiteOf(op));
  for (const Value rows : op.getRows())
    k.use(rows);
  k.line("mergeSite<{0}>(query, block.x, {1}, [&](const Window &window) {{", fills, k.use(op));
  for (auto [term, rows] : llvm::zip(op.getTerms().getAsRange<net::TermAttr>(), op.getRows()))
    k.line("window.mark(query, {0}, {1});", k.edges(term, eachSiteOf(op).blocks), k.use(rows));
  k.line("});");
}

void print(Kernel &k, kernel::MergeOp op) {
  printMergePass(k, op, false);
  k.begin("reserve", kOneBlock);
  const std::string result = k.use(op);
  k.line("reserveMerged(query, {0}, {1});", result, k.liveSlots(op));
  printMergePass(k, op, true);
}

void print(Kernel &k, kernel::RelistOp op) {
  const auto useBoth = [&] { return std::array{k.use(op.getRows()), k.use(op)}; };
  k.begin("reserve", kOneThread);
  auto names = useBoth();
  k.line("{1}.reserve(query, {2}, copied({0}, {1}).count());", names[0], names[1], k.liveSlots(op));
  k.begin("fill", eachSiteOf(op));
  names = useBoth();
  k.line("copied({0}, {1}).fill(block.x);", names[0], names[1]);
}

void print(Kernel &k, kernel::GatherOp op) {
  const int64_t neurons = kernel::gridOf(op).neurons();
  const int64_t channels = kernel::gridOf(op.getSource()).channels;
  k.begin("", {llvm::divideCeilSigned(neurons, kThreads)});
  const std::string source = k.use(op.getSource());
  const std::string result = k.use(op);
  k.line("gather<{0}, {1}, {2}>(block, {3}, {4}, {5});", neurons, op.run(), op.getLargest(), source,
         k.constant(k.constants.places(op.getTable(), channels, channels), "int"), result);
}

StringRef isFirstRound(Operation *op) {
  return kernel::repeatDepth(op) == 0 ? "true" : "step.rounds[0] == 0";
}

void print(Kernel &k, kernel::LoadOp op) {
  const Grid grid = kernel::gridOf(op);
  const kernel::Field given = kernel::fieldOf(op);
  const std::string live = k.liveSlots(op);
  const std::string order = k.order(op.getOrder(), grid, grid.channels);
  k.begin("reserve", kOneThread);
  k.line("reserveLoaded(query, {0}, {1}, {2} ? lesser(*{3}, {4}.rows) : 0);", k.use(op), live,
         isFirstRound(op), Kernel::numbers(kernel::countOf(op)), Kernel::buffer(given));
  k.begin("fill", eachSiteOf(op));
  k.line("fillLoaded(query, block.x, {0}, {1}, {2});", k.use(op), Kernel::numbers(given), order);
}

void print(Kernel &k, kernel::StoreOp op) {
  const Grid grid = kernel::gridOf(op.getRows());
  const std::string order = k.order(op.getOrder(), grid, grid.channels);
  k.begin("", eachSiteOf(op.getRows()));
  k.line("if ({0}) storeRows(query, block.x, {1}, {2}, {3});", isFirstRound(op),
         k.use(op.getRows()), Kernel::buffer(kernel::fieldOf(op)), order);
}

void print(Kernel &k, kernel::PickOp op) {
  const Value source = op.getInputs().back();
  const Value result = op.getBuffers().back();
  const Grid grid = kernel::gridOf(source);
  const std::string picked = text("const Picked<{0}, {1}> picked(*{2}, {3});", grid.sites,
                                  grid.channels, Kernel::numbers(kernel::fieldOf(op)),
                                  k.order(inverseOrder(op.getOrder()), {grid.neurons(), 1}, 1));
  k.begin("", kOneThread);
  k.line("{0}", picked);
  for (auto [plane, one] : llvm::zip(op.getInputs().drop_back(), op.getBuffers())) {
    const std::string input = k.use(plane);
    k.line("*{0} = picked.from({1});", k.use(one), input);
  }
  if (!kernel::hasListed(source))
    return;
  const auto useBoth = [&] { return llvm::join(std::array{k.use(source), k.use(result)}, ", "); };
  const std::string live = k.liveSlots(result);
  k.line("picked.reserve(query, {0}, {1});", useBoth(), live);
  k.begin("fill", eachSiteOf(result));
  k.line("{0}", picked);
  k.line("picked.fill({0});", useBoth());
}

void print(Kernel &k, kernel::ReportOp op) {
  const Grid grid = kernel::gridOf(op.getRows());
  const std::string order = k.order(op.getOrder(), grid, grid.channels);
  k.begin("reserve", kOneThread);
  k.line("reserveEvents(launch, query, {0});", k.use(op.getRows()));
  k.begin("fill", kOneBlock);
  k.line("fillEvents(launch, query, {0}, {1});", k.use(op.getRows()), order);
}

} // namespace

void printBookkeeping(Kernel &k, Operation *op) {
  const auto call = [&](StringRef skeleton, Blocks blocks) {
    k.begin("", blocks);
    k.line("{0}(query);", skeleton);
  };
  TypeSwitch<Operation *>(op)
      .Case<kernel::MergeOp, kernel::RelistOp, kernel::LoadOp, kernel::StoreOp, kernel::PickOp,
            kernel::ReportOp, kernel::GatherOp>([&](auto known) { print(k, known); })
      .Case([&](kernel::RankOp) { call("rankRows", kOneBlock); })
      .Case([&](kernel::ClearOp) { call("clearRows", kOneThread); })
      .Case([&](kernel::ZeroTalliesOp) { call("zeroTallies", kOneBlock); })
      .DefaultUnreachable("every kernel has a skeleton");
}

} // namespace approx::cuda
