// Writes the structs of runtime/include/approx/module.h, field by field in order.
#include "approx/Package/Package.h"

#include "approx/Dialect/Approx/Approx.h"
#include "approx/Target/CUDA/CUDA.h"
#include "approx/module.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace approx {
namespace {

class Globals {
public:
  explicit Globals(Module &module) : module(module), context(module.getContext()) {}

  Constant *number(int64_t value) const {
    return ConstantInt::get(Type::getInt64Ty(context), value);
  }
  Constant *record(ArrayRef<Constant *> fields) const {
    return ConstantStruct::getAnon(context, fields);
  }
  Constant *text(StringRef value) const {
    return address(ConstantDataArray::getString(context, value));
  }

  Constant *bytes(ArrayRef<char> data) const {
    GlobalVariable *global = address(ConstantDataArray::get(context, data));
    global->setAlignment(Align(64));
    return global;
  }

  GlobalVariable *address(Constant *value) const {
    return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value);
  }

private:
  Module &module;
  LLVMContext &context;
};

std::optional<cuda::Code> lowerToCuda(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                      ConstantPool &constants) {
  return cuda::lower(kernels, [&](Grid grid) { return machine.stride(grid); }, constants);
}

Constant *describe(const Globals &g, const cuda::Code &code) {
  SmallVector<Constant *> kernels;
  for (const auto &[name, source] : code.functions)
    kernels.push_back(g.record({g.text(name), g.text(source)}));
  SmallVector<Constant *> programs;
  for (const auto &[name, leastWorkspace, steps] : code.programs) {
    const ArrayRef bytes(reinterpret_cast<const char *>(steps.data()),
                         steps.size() * sizeof(approx_cuda_step));
    programs.push_back(
        g.record({g.number(leastWorkspace), g.bytes(bytes), g.number(std::ssize(steps))}));
  }
  return g.address(g.record(
      {g.text(code.prelude), g.address(g.record(kernels)), g.address(g.record(programs))}));
}

} // namespace

std::optional<std::string> cudaSource(mlir::ModuleOp kernels, const cpu::Machine &machine) {
  ConstantPool constants;
  const std::optional<cuda::Code> code = lowerToCuda(kernels, machine, constants);
  return code ? std::optional(code->text()) : std::nullopt;
}

std::unique_ptr<Module> buildModule(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                    LLVMContext &context) {
  auto description = kernels->getAttrOfType<mlir::StringAttr>(abstract::kDescription);
  auto inputs = kernels->getAttrOfType<mlir::IntegerAttr>(abstract::kInputSize);
  auto outputs = kernels->getAttrOfType<mlir::IntegerAttr>(abstract::kOutputSize);
  if (!description || !inputs || !outputs) {
    kernels.emitError("holds neither a function @network nor the programs made from one");
    return nullptr;
  }
  ConstantPool constants;
  mlir::OwningOpRef<mlir::ModuleOp> code = mlir::ModuleOp::create(kernels.getLoc());
  const auto programs = cpu::lower(kernels, machine, constants, *code);
  const auto cudaCode = failed(programs) ? std::nullopt : lowerToCuda(kernels, machine, constants);
  std::unique_ptr<Module> module = cudaCode ? cpu::toLlvm(*code, machine, context) : nullptr;
  if (!module)
    return nullptr;

  const Globals g(*module);
  SmallVector<Constant *> records;
  for (const auto &[facts, entry, leastWorkspace, constantsRead, batch] : *programs)
    records.push_back(
        g.record({g.text(facts.name), g.number(facts.argumentSize), g.number(facts.resultSize),
                  g.number(leastWorkspace), g.number(facts.work), g.number(facts.kernels),
                  module->getFunction(entry), g.number(constantsRead), g.number(batch)}));
  GlobalVariable *exported = g.address(g.record(
      {g.number(APPROX_MODULE_VERSION), g.text(description), g.text(machine.instructionSet),
       g.number(inputs.getInt()), g.number(outputs.getInt()), g.bytes(constants.bytes()),
       g.number(std::ssize(constants.bytes())), g.address(g.record(records)),
       g.number(std::ssize(records)), describe(g, *cudaCode)}));
  exported->setName("approx_compiled_module");
  exported->setLinkage(GlobalValue::ExternalLinkage);
  return module;
}

} // namespace approx
