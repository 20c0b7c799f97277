#include "approx/Target/CPU/CPU.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace approx::cpu {
namespace {

struct KernelToCpuPass : PassWrapper<KernelToCpuPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KernelToCpuPass)

  KernelToCpuPass() = default;
  KernelToCpuPass(const KernelToCpuPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "kernel-to-cpu"; }
  StringRef getDescription() const override { return "Lower kernels to loops over vectors"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, scf::SCFDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    llvm::Expected<Machine> machine = Machine::named(processor);
    if (!machine) {
      getOperation().emitError(llvm::toString(machine.takeError()));
      return signalPassFailure();
    }
    ConstantPool constants;
    if (failed(lower(getOperation(), *machine, constants, getOperation())))
      return signalPassFailure();
    for (auto program : llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      program.erase();
  }

  Option<std::string> processor{*this, "cpu", llvm::cl::desc("The processor (default: this one)")};
};

} // namespace

std::unique_ptr<Pass> createKernelToCpuPass() { return std::make_unique<KernelToCpuPass>(); }

} // namespace approx::cpu
