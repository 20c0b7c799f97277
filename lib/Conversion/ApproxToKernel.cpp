// Hands each `approx` op to the domain that its type names.
#include "approx/Conversion/Passes.h"
#include "approx/Domains/Forward.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx {
namespace {

class Lowering {
public:
  explicit Lowering(func::FuncOp program)
      : builder(program.getLoc(), program.getContext()),
        context{lowered, mostTallied(program), routines,
                llvm::any_of(program.getOps<abstract::TightenOp>(),
                             [](abstract::TightenOp op) { return op.getScreens(); })},
        isAlwaysDefined(isTotal(program)) {}

  void lower(Operation *op) {
    if (isa<abstract::StepsOp>(op))
      return; // They are lowered for the back-substitutions that continue with them.
    builder.setLoc(op->getLoc());
    builder.setInsertionPoint(op);
    inputs.clear();
    for (const Value operand : op->getOperands())
      inputs.push_back(lowered.at(operand));
    if (op->getNumResults() == 0)
      return lowerSink(op);
    for (auto [result, buffers] : llvm::zip_equal(op->getResults(), lowerValues(op)))
      lowered[result] = buffers;
  }

private:
  /// Whether each of its values is defined for every input. A program of derivatives may begin from
  /// another program's result, which need not be.
  static bool isTotal(func::FuncOp program) {
    const auto check = [](Operation *op) {
      const auto function = op->getAttrOfType<net::ActivationAttr>("function");
      auto given = dyn_cast<abstract::GivenOp>(op);
      const bool isPartial =
          isa<abstract::SlopesOp, abstract::JumpsOp>(op) ||
          (given && given.getField() == "derivatives") ||
          (function && hasPiece(activations().find(function)->pieces(), Bend::Undefined));
      return isPartial ? WalkResult::interrupt() : WalkResult::advance();
    };
    return !net::limitAround(program) && !program.walk(check).wasInterrupted();
  }

  /// Each step tallies one number for each neuron, and so does loading the rows.
  static int64_t mostTallied(func::FuncOp program) {
    DenseMap<Operation *, int64_t> counts;
    int64_t most = 0;
    for (Operation &op : program.getOps()) {
      int64_t count = 0;
      op.walk([&](Operation *step) {
        if (auto next = dyn_cast<abstract::ContinueOp>(step))
          count += counts.lookup(next.shared());
        else if (step->getNumOperands() > 0)
          count += abstract::gridOf(step->getOperands().back()).neurons();
        // For a second factor, or for the multipliers.
        if (isa<abstract::SubstituteProductOp>(step) ||
            (isa<abstract::DualOp>(op) && isa<abstract::SubstituteOp>(step)))
          count += abstract::gridOf(step->getResult(0)).neurons();
      });
      most = std::max(most, counts[&op] = count);
    }
    // A round number, so that programs with the same steps get the same kernels.
    return most ? int64_t{1} << llvm::alignTo(llvm::Log2_64_Ceil(most), 4) : 0;
  }

  template <typename Op>
  std::unique_ptr<Neuronwise> layerOf(Op op) const {
    if (op.getFactors())
      return Neuronwise::product(lowered.at(op.getFactors()));
    return op.getFunction() ? Neuronwise::activation(op.getFunctionAttr()) : nullptr;
  }

  SmallVector<Buffers> lowerValues(Operation *any) {
    if (auto op = dyn_cast<abstract::LineariseProductOp>(any))
      return product::linearise(builder, op, inputs[0], inputs[1]);
    if (auto op = dyn_cast<abstract::LineariseLogSumExpOp>(any))
      return softmax::linearise(builder, op, inputs[0]);
    if (auto op = dyn_cast<abstract::LineariseDifferenceOp>(any))
      return difference::linearise(builder, *activations().find(op.getFunction()), inputs[0],
                                   inputs[1], inputs[2], inputs[3]);
    return {lowerValue(any)};
  }

  Buffers lowerValue(Operation *any) {
    return TypeSwitch<Operation *, Buffers>(any)
        .Case([&](abstract::PointOp op) { return point::seed(builder, op); })
        .Case([&](abstract::SegmentOp op) { return chain::seed(builder, op); })
        .Case([&](abstract::CentreOp op) { return chain::centre(builder, op); })
        .Case([&](abstract::RegionOp op) { return box::region(builder, op); })
        .Case([&](abstract::SymbolsOp) { return zonotope::symbols(builder, inputs[0]); })
        .Case([&](abstract::GeneratorsOp op) { return zonotope::generators(builder, op); })
        .Case([&](abstract::LinearOp op) {
          return ForwardDomain::of(op.getType()).linear(builder, op, inputs);
        })
        .Case([&](abstract::ActivateOp op) {
          return ForwardDomain::of(op.getType())
              .activate(builder, {op.getFunction(), isAlwaysDefined}, inputs);
        })
        .Case([&](abstract::ProductOp op) {
          return product::image(builder, op, inputs[0], inputs[1]);
        })
        .Case([&](abstract::LogSumExpOp op) { return softmax::logSumExp(builder, op, inputs[0]); })
        .Case([&](abstract::LogSoftmaxOp op) {
          return softmax::logSoftmax(builder, op, inputs[0], isAlwaysDefined);
        })
        .Case([&](abstract::PullBackOp op) {
          return point::pullBack(builder, *activations().find(op.getFunction()), inputs[0],
                                 inputs[1]);
        })
        .Case([&](abstract::MarginsOp op) { return chain::margins(builder, op, inputs[0]); })
        .Case([&](abstract::CoarsenOp op) {
          return chain::coarsen(builder, op, inputs[0], ArrayRef(inputs).drop_front());
        })
        .Case([&](abstract::SettleOp) { return chain::settle(builder, inputs[0]); })
        .Case([&](abstract::CombineOp op) { return chain::combine(builder, op, inputs[0]); })
        .Case([&](abstract::EncloseOp) {
          return Buffers{{inputs[0].planes[0], inputs[0].planes[0]}, {}};
        })
        .Case([&](abstract::HullOp op) {
          if (isa<abstract::ChainType>(op.getInput().getType()))
            return chain::hull(builder, lowered[op.getInput()]);
          return inputs[0].rows ? zonotope::hull(builder, lowered[op.getInput()])
                                : box::hullOfRegion(builder, inputs[0]);
        })
        .Case([&](abstract::MeetOp) { return box::meet(builder, inputs[0], inputs[1]); })
        .Case([&](abstract::MaxOp) { return box::maximum(builder, inputs[0], inputs[1]); })
        .Case([&](abstract::SlopesOp op) {
          return box::slopes(builder, *activations().find(op.getFunction()), inputs[0]);
        })
        .Case([&](abstract::ChordsOp op) {
          return difference::chords(builder, *activations().find(op.getFunction()), inputs[0],
                                    inputs[1]);
        })
        .Case([&](abstract::JumpsOp op) {
          return box::jumps(builder, *activations().find(op.getFunction()), inputs[0]);
        })
        .Case([&](abstract::GivenOp op) { return box::given(builder, op, inputs); })
        .Case([&](abstract::SplitOp op) { return box::split(builder, op, inputs[0]); })
        .Case([&](abstract::ScaleOp) {
          return box::apply(builder, *Neuronwise::product(inputs[1]), inputs[0]);
        })
        .Case([&](abstract::RelaxOp op) {
          return backward::relax(builder, op, *layerOf(op), context);
        })
        .Case([&](abstract::RelaxProductOp op) {
          return backward::relaxProduct(builder, op, context);
        })
        .Case([&](abstract::OffsetOp op) { return backward::offset(builder, op, inputs); })
        .Case([&](abstract::SupportOp op) { return backward::support(builder, op); })
        .Case([&](abstract::ReachOp op) { return backward::reach(builder, op, inputs); })
        .Case([&](abstract::TightenOp op) {
          return backward::tighten(builder, op, layerOf(op).get(), context);
        })
        .Case([&](abstract::BoundOp op) { return backward::bound(builder, op, context); });
  }

  void lowerSink(Operation *any) {
    TypeSwitch<Operation *>(any)
        .Case([&](abstract::DecideOp op) { chain::decide(builder, op, inputs[0]); })
        .Case([&](abstract::CompareOp op) { chain::compare(builder, op, inputs[0]); })
        .Case([&](abstract::MeasureOp op) { chain::measure(builder, op, inputs[0]); })
        .Case([&](abstract::OutputOp op) {
          output(builder, inputs[0], op.getField(), op.getOrder(), op.getOffset());
        })
        .Case([&](abstract::DualOp op) { backward::dual(builder, op, context); });
  }

  Builder builder;
  DenseMap<Value, Buffers> lowered;
  DenseMap<std::pair<Operation *, int>, kernel::RoutineOp> routines;
  backward::Context context;
  SmallVector<Buffers> inputs;
  bool isAlwaysDefined;
};

struct ApproxToKernelPass : PassWrapper<ApproxToKernelPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ApproxToKernelPass)

  StringRef getArgument() const override { return "approx-to-kernel"; }
  StringRef getDescription() const override {
    return "Replace each abstract op by its domain's kernels";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<kernel::KernelDialect>();
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (Operation &op : getOperation().getOps())
      if (isa<abstract::ApproxDialect>(op.getDialect()))
        ops.push_back(&op);
    if (!ops.empty() && (getOperation().getNumArguments() || getOperation().getNumResults())) {
      getOperation().emitError("a program has no operands and no results");
      return signalPassFailure();
    }
    if (ops.empty())
      return;
    Lowering lowering(getOperation());
    for (Operation *op : ops)
      lowering.lower(op);
    for (Operation *op : llvm::reverse(ops))
      op->erase();
  }
};

} // namespace

std::unique_ptr<Pass> createApproxToKernelPass() { return std::make_unique<ApproxToKernelPass>(); }

} // namespace approx
