// Writes the structs of runtime/include/approx/module.h, field by field in order.
#include "approx/Package/Package.h"

#include "approx/Dialect/Approx/Approx.h"
#include "approx/module.h"

#include <llvm/IR/Constants.h>
#include <mlir/IR/Threading.h>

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

  template <typename Item>
  GlobalVariable *bytes(ArrayRef<Item> items) const {
    const ArrayRef data(reinterpret_cast<const char *>(items.data()), items.size() * sizeof(Item));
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

Constant *describe(const Globals &g, ArrayRef<kernel::Field> fields) {
  return g.address(g.record(map_to_vector(fields, [&](const kernel::Field &field) {
    return g.record({g.text(field.name), g.number(field.isInteger ? APPROX_INTEGER : APPROX_REAL),
                     g.number(field.size), g.number(field.hasRows)});
  })));
}

Constant *describe(const Globals &g, const cuda::Code &code) {
  SmallVector<Constant *> kernels;
  for (const cuda::Function &function : code.functions)
    kernels.push_back(g.record({g.text(function.name), g.text(function.source)}));
  SmallVector<Constant *> programs;
  for (const auto &[name, leastWorkspace, steps, phasesKernel] : code.programs)
    programs.push_back(g.record({g.number(leastWorkspace), g.bytes(ArrayRef(steps)),
                                 g.number(std::ssize(steps)), g.number(phasesKernel)}));
  return g.address(g.record(
      {g.text(code.prelude), g.address(g.record(kernels)), g.address(g.record(programs))}));
}

/// What goes into a module.
class Contents {
public:
  Contents(mlir::ModuleOp kernels, const cpu::Machine &machine, Devices devices)
      : code(mlir::ModuleOp::create(kernels.getLoc())),
        constants(machine.isFreestanding ? ConstantPool::Packer::Compiler
                                         : ConstantPool::Packer::Runtime),
        kernels(kernels), machine(machine), devices(devices),
        inputs(kernels->getAttrOfType<mlir::IntegerAttr>(abstract::kInputSize)),
        outputs(kernels->getAttrOfType<mlir::IntegerAttr>(abstract::kOutputSize)) {}

  /// Fills `code`.
  LogicalResult lower() {
    if (!isDescribed(kernels))
      return failure();
    std::optional<std::vector<cpu::Program>> lowered =
        cpu::lower(kernels, machine, constants, *code);
    if (!lowered)
      return failure();
    programs = std::move(*lowered);
    return success();
  }

  /// Adds the structs to `module`, which declares or defines the entry points. It declares the
  /// data.
  LogicalResult describeIn(Module &module, StringRef name) {
    const int64_t packedForCpu = constants.packedSize();
    const Globals g(module);
    Constant *forCuda = ConstantPointerNull::get(PointerType::getUnqual(module.getContext()));
    if (devices == Devices::CpuAndCuda) {
      const std::optional<cuda::Code> cudaCode = lowerToCuda(kernels, machine, constants);
      if (!cudaCode)
        return failure();
      forCuda = describe(g, *cudaCode);
    }
    if (constants.packedSize() != packedForCpu)
      reportFatalInternalError("a CUDA kernel reads a table that no program lists");
    SmallVector<Constant *> records;
    for (const auto &[facts, entry, leastWorkspace, ampleWorkspace, constantsRead, batch] :
         programs) {
      const auto [storedBytes, packings] = constants.reading(constantsRead);
      Constant *signature =
          g.record({describe(g, facts.arguments), g.number(std::ssize(facts.arguments)),
                    describe(g, facts.results), g.number(std::ssize(facts.results))});
      records.push_back(
          g.record({g.text(facts.name), signature, g.number(leastWorkspace), g.number(facts.work),
                    g.number(facts.kernels), module.getFunction(entry), g.number(storedBytes),
                    g.number(batch), g.bytes(ArrayRef(packings)), g.number(std::ssize(packings))}));
    }
    Type *byte = Type::getInt8Ty(module.getContext());
    auto *data = new GlobalVariable(module, byte, true, GlobalValue::ExternalLinkage, nullptr,
                                    dataSymbol(name));
    data->setVisibility(GlobalValue::HiddenVisibility);
    Constant *size = g.number(constants.stored().size);
    GlobalVariable *exported = g.address(
        g.record({g.number(APPROX_MODULE_VERSION), ConstantExpr::getGetElementPtr(byte, data, size),
                  g.text(machine.instructionSet), g.number(inputs.getInt()),
                  g.number(outputs.getInt()), data, size, g.address(g.record(records)),
                  g.number(std::ssize(records)), forCuda, g.bytes(constants.packings()),
                  g.number(std::ssize(constants.packings())), g.number(constants.packedSize())}));
    exported->setName(name + "_module");
    exported->setLinkage(GlobalValue::ExternalLinkage);
    return success();
  }

  mlir::OwningOpRef<mlir::ModuleOp> code;
  ConstantPool constants;
  std::vector<cpu::Program> programs;

private:
  mlir::ModuleOp kernels;
  const cpu::Machine &machine;
  const Devices devices;
  mlir::IntegerAttr inputs;
  mlir::IntegerAttr outputs;
};

} // namespace

bool isDescribed(mlir::ModuleOp kernels) {
  if (kernels->hasAttrOfType<mlir::StringAttr>(abstract::kDescription) &&
      kernels->hasAttrOfType<mlir::IntegerAttr>(abstract::kInputSize) &&
      kernels->hasAttrOfType<mlir::IntegerAttr>(abstract::kOutputSize))
    return true;
  kernels.emitError("holds neither a function @network nor the programs made from one");
  return false;
}

std::optional<cuda::Code> lowerToCuda(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                      ConstantPool &constants) {
  return cuda::lower(kernels, [&](Grid grid) { return machine.stride(grid); }, constants);
}

WholeModule buildModule(mlir::ModuleOp kernels, const cpu::Machine &machine, Devices devices,
                        LLVMContext &context) {
  Contents contents(kernels, machine, devices);
  std::unique_ptr<Module> module =
      failed(contents.lower()) ? nullptr : cpu::toLlvm(*contents.code, machine, context);
  if (!module || failed(contents.describeIn(*module, kVerifierName)))
    return {};
  const StoredConstants &constants = contents.constants.stored();
  std::vector<char> bytes(constants.size);
  constants.writeTo(bytes.data(), [](mlir::ElementsAttr table) { return table; });
  append_range(bytes, kernels->getAttrOfType<mlir::StringAttr>(abstract::kDescription).getValue());
  bytes.push_back('\0');
  GlobalVariable *data = module->getNamedGlobal(dataSymbol(kVerifierName));
  data->replaceInitializer(ConstantDataArray::get(context, bytes));
  data->setAlignment(Align(64));
  return {std::move(module), std::move(contents.programs)};
}

std::optional<Generated> generate(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                  Devices devices, StringRef name) {
  // Not a multiple of the threads, so that every machine generates the same bytes.
  constexpr int64_t kParts = 24;
  Contents contents(kernels, machine, devices);
  if (failed(contents.lower()))
    return std::nullopt;
  const auto parts = cpu::split(*contents.code, kParts);
  std::vector<Object> objects(parts.size());
  const LogicalResult built =
      mlir::failableParallelForEachN(kernels->getContext(), 0, parts.size(), [&](size_t part) {
        LLVMContext context;
        context.setDiscardValueNames(true);
        const std::unique_ptr<Module> module = cpu::toLlvm(*parts[part], machine, context);
        if (!module || (part == 0 && failed(contents.describeIn(*module, name))))
          return failure();
        for (Function &function : *module)
          if (function.hasHiddenVisibility())
            function.setName(name + "." + function.getName());
        objects[part] = cpu::toObject(*module, machine);
        return success();
      });
  if (failed(built))
    return std::nullopt;
  return Generated{std::move(objects), contents.constants.stored()};
}

} // namespace approx
