// From loops over vectors to machine code.
#include "approx/Target/CPU/CPU.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <mlir/Conversion/ArithToLLVM/ArithToLLVM.h>
#include <mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h>
#include <mlir/Conversion/LLVMCommon/ConversionTarget.h>
#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Conversion/MathToLLVM/MathToLLVM.h>
#include <mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h>
#include <mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>

using namespace mlir;

namespace approx::cpu {
namespace {

/// The kernels come vectorised and tiled, so LLVM has only to tidy them.
constexpr StringLiteral kPipeline =
    "function(lower-expect,sroa,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),"
    "instcombine<no-verify-fixpoint>,simplifycfg)";

void setUpLlvm() {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
  // These take a quarter of the time to generate code, and gain nothing on loops like ours.
  // The machine scheduler even hoists a tile's loads until its sums no longer fit in registers.
  for (const auto &[name, value] : {std::pair("disable-lsr", "true"),
                                    {"post-RA-scheduler", "false"},
                                    {"enable-misched", "false"}})
    if (llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name))
      option->addOccurrence(0, name, value);
}

std::unique_ptr<llvm::TargetMachine> targetFor(const Machine &machine) {
  static std::once_flag once;
  std::call_once(once, setUpLlvm);
  const llvm::Triple triple(llvm::Triple::normalize(machine.triple()));
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    llvm::reportFatalUsageError(StringRef(error));
  llvm::TargetOptions options;
  options.EABIVersion = llvm::EABI::GNU; // Arm code then calls memcpy, and no variant of it.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, machine.architecture == Architecture::AArch64 ? "generic" : machine.instructionSet,
      "", options,
      machine.architecture == Architecture::Thumb ? llvm::Reloc::Static : llvm::Reloc::PIC_));
}

LogicalResult convertToLlvmDialect(ModuleOp code) {
  MLIRContext *context = code.getContext();

  const LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  return applyFullConversion(code, target, std::move(patterns));
}

/// Otherwise that is the code generator's choice, and processors give different last digits.
void fuseEveryMultiplyAdd(llvm::Module &module) {
  for (llvm::Function &function : llvm::make_early_inc_range(module))
    if (function.getIntrinsicID() == llvm::Intrinsic::fmuladd) {
      function.replaceAllUsesWith(llvm::Intrinsic::getOrInsertDeclaration(
          &module, llvm::Intrinsic::fma, function.getReturnType()));
      function.eraseFromParent();
    }
}

void optimise(llvm::Module &module, llvm::TargetMachine &target) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&target);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, kPipeline));
  passes.run(module, modules);
}

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry
      .insert<cf::ControlFlowDialect, LLVM::LLVMDialect, scf::SCFDialect, vector::VectorDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

std::vector<OwningOpRef<ModuleOp>> split(ModuleOp code, int64_t count) {
  std::vector<OwningOpRef<ModuleOp>> parts(count);
  for (OwningOpRef<ModuleOp> &part : parts)
    part = ModuleOp::create(code.getLoc());
  for (auto [index, function] : llvm::enumerate(llvm::to_vector(code.getOps<LLVM::LLVMFuncOp>()))) {
    function->remove();
    for (auto [place, part] : llvm::enumerate(parts))
      part->push_back(place == index % parts.size() ? function.getOperation()
                                                    : function->cloneWithoutRegions());
  }
  return parts;
}

std::unique_ptr<llvm::Module> toLlvm(ModuleOp code, const Machine &machine,
                                     llvm::LLVMContext &context) {
  if (failed(convertToLlvmDialect(code)))
    return nullptr;
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(code, context, "approx");
  if (!module)
    return nullptr;
  const std::unique_ptr<llvm::TargetMachine> target = targetFor(machine);
  module->setTargetTriple(target->getTargetTriple());
  module->setDataLayout(target->createDataLayout());
  for (llvm::Function &function : *module) {
    if (function.isIntrinsic())
      continue;
    function.setVisibility(llvm::GlobalValue::HiddenVisibility);
    function.addFnAttr(llvm::Attribute::NoUnwind);
    function.addFnAttr("target-cpu", target->getTargetCPU());
    function.addFnAttr("tune-cpu", machine.tuning);
    // Without this, LLVM halves 512-bit vectors on Intel processors.
    function.addFnAttr("prefer-vector-width", std::to_string(8 * machine.vectorBytes));
    if (machine.isFreestanding)
      function.addFnAttr(llvm::Attribute::OptimizeForSize);
  }
  if (machine.isFreestanding && machine.hasFusedMultiplyAdd())
    fuseEveryMultiplyAdd(*module);
  optimise(*module, *target);
  return module;
}

SmallVector<char, 0> toObject(llvm::Module &module, const Machine &machine) {
  SmallVector<char, 0> object;
  llvm::raw_svector_ostream stream(object);
  const std::unique_ptr<llvm::TargetMachine> target = targetFor(machine);
  llvm::legacy::PassManager passes;
  target->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  return object;
}

} // namespace approx::cpu
