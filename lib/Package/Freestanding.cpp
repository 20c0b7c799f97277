// Joins a module to runtime/src/freestanding, in one object file that needs nothing else.
#include "approx/Package/Package.h"

#include "Embedded.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Object/ObjectFile.h>

using namespace llvm;

namespace approx {
namespace {

void addRuntime(Module &module, cpu::Architecture architecture) {
  const StringRef bitcode = architecture == cpu::Architecture::X86 ? embedded::freestandingX86()
                            : architecture == cpu::Architecture::AArch64
                                ? embedded::freestandingAArch64()
                                : embedded::freestandingThumb();
  std::unique_ptr<Module> runtime =
      cantFail(parseBitcodeFile({bitcode, "runtime"}, module.getContext()));
  runtime->setTargetTriple(module.getTargetTriple());
  // They would record sizes of enums and wide characters, which the program's need not share.
  if (NamedMDNode *flags = runtime->getModuleFlagsMetadata())
    runtime->eraseNamedMetadata(flags);
  if (Linker::linkModules(module, std::move(runtime)))
    reportFatalInternalError("cannot add the freestanding runtime");
}

void define(Module &module, StringRef name, int64_t value) {
  GlobalVariable *constant = module.getNamedGlobal(name);
  constant->setInitializer(ConstantInt::get(constant->getValueType(), value));
}

void exportOnlyInterface(Module &module, StringRef name) {
  for (GlobalObject &global : module.global_objects())
    if (!global.isDeclaration()) {
      global.setComdat(nullptr);
      if (!global.hasLocalLinkage())
        global.setLinkage(GlobalValue::InternalLinkage);
    }
  for (const StringRef suffix : {"_bounds", "_description"}) {
    Function *function = module.getFunction((kVerifierName + suffix).str());
    function->setName(name + suffix);
    function->setLinkage(GlobalValue::ExternalLinkage);
  }
}

/// Empty if it needs none.
std::string firstMissingSymbol(const Object &object) {
  const auto file = cantFail(
      object::ObjectFile::createObjectFile({StringRef(object.data(), object.size()), "library"}));
  for (const object::SymbolRef &symbol : file->symbols())
    if (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)
      return cantFail(symbol.getName()).str();
  return "";
}

/// What `freestanding::Call` takes of a workspace before the program gets the rest.
int64_t bytesOfFields(const ProgramFacts &facts) {
  constexpr int64_t kForAlignment = int64_t{2} * 64;
  int64_t numbers = 0;
  for (const kernel::Field &field : concat<const kernel::Field>(facts.arguments, facts.results))
    numbers += field.size * (field.name == "objective" ? cpu::kFormsPerRun : !field.hasRows);
  return static_cast<int64_t>(alignTo(numbers * sizeof(double), 64)) + kForAlignment;
}

} // namespace

std::optional<FreestandingLibrary> buildFreestanding(mlir::ModuleOp kernels,
                                                     const cpu::Machine &machine,
                                                     ArrayRef<int32_t> methods, StringRef name) {
  LLVMContext context;
  const auto [module, programs] = buildModule(kernels, machine, Devices::Cpu, context);
  if (!module)
    return std::nullopt;
  int64_t least = 0;
  int64_t ample = 0;
  for (const cpu::Program &program : programs) {
    least = std::max(least, bytesOfFields(program.facts) + program.leastWorkspace);
    ample = std::max(ample, bytesOfFields(program.facts) + program.ampleWorkspace);
  }
  if (ample > INT32_MAX) {
    kernels.emitError() << "is too large for --freestanding: a query may need " << (ample >> 20)
                        << " MB of workspace, and the most is 2047. Try --methods=ibp";
    return std::nullopt;
  }

  addRuntime(*module, machine.architecture);
  int64_t bits = 0;
  for (const int32_t method : methods)
    bits |= int64_t{1} << method;
  define(*module, "approx_first_method", methods.front());
  define(*module, "approx_method_bits", bits);
  define(*module, "approx_forms_per_run", cpu::kFormsPerRun);
  exportOnlyInterface(*module, name);
  Object object = cpu::toObject(*module, machine);
  if (const std::string missing = firstMissingSymbol(object); !missing.empty()) {
    kernels.emitError() << "needs the function \"" << missing << "\" on " << machine.instructionSet
                        << ", and a freestanding library calls none. Try a newer --cpu";
    return std::nullopt;
  }
  return FreestandingLibrary{std::move(object), freestandingHeader(kernels, name, least, ample)};
}

} // namespace approx
