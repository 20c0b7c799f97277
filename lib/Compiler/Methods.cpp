#include "Methods.h"

#include "approx/module.h"
#include "exec/Methods.h"

#include <llvm/ADT/StringSet.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace approx {
namespace {

using runtime::kMethods;
using runtime::ProgramId;
using runtime::programName;

void addPrograms(llvm::StringSet<> &names, const runtime::Method &method) {
  for (const ProgramId id : {method.program, method.margins})
    names.insert_range(std::array{programName(id), programName(id, /*inFloat32=*/true)});
}

/// IBP's programs stay, since the runtime falls back on them.
llvm::StringSet<> unusedByRuntime(ArrayRef<int32_t> methods) {
  llvm::StringSet<> unused;
  for (const auto &[name, method] : methodsByName())
    addPrograms(unused, kMethods[method]);
  llvm::StringSet<> used;
  addPrograms(used, kMethods[APPROX_METHOD_IBP]);
  for (const int32_t method : methods) {
    addPrograms(used, kMethods[method]);
    if (kMethods[method].needsCrown())
      addPrograms(used, kMethods[APPROX_METHOD_CROWN]);
  }
  for (const StringRef name : used.keys())
    unused.erase(name);
  // Only the method complete splits neurons, and it needs all the others.
  if (!unused.empty())
    unused.insert_range(std::array{programName(ProgramId::BetaCrown),
                                   programName(ProgramId::BetaCrown, /*inFloat32=*/true)});
  return unused;
}

struct KeepMethodsPass : PassWrapper<KeepMethodsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KeepMethodsPass)

  explicit KeepMethodsPass(const CompileOptions &options) : options(options) {}

  void runOnOperation() override {
    llvm::StringSet<> own;
    for (const int32_t method : options.methods) {
      const StringRef name = programName(kMethods[method].program);
      own.insert(name);
      if (!getOperation().lookupSymbol(name)) {
        getOperation().emitError() << "has no program @" << name << ", which the method "
                                   << runtime::methodName(method) << " needs";
        return signalPassFailure();
      }
    }
    const llvm::StringSet<> unused = unusedByRuntime(options.methods);
    for (auto program : llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>())) {
      StringRef name = program.getName();
      name.consume_front(APPROX_LOGITS_PREFIX);
      if (options.freestanding ? !own.contains(program.getName()) : unused.contains(name))
        program.erase();
    }
  }

  const CompileOptions &options;
};

} // namespace

std::map<std::string, int32_t> methodsByName() {
  std::map<std::string, int32_t> methods;
  for (int32_t method = 0; method < std::ssize(kMethods); ++method)
    if (runtime::boundsOutputs(method))
      methods[runtime::methodName(method)] = method;
  return methods;
}

std::unique_ptr<Pass> createKeepMethodsPass(const CompileOptions &options) {
  return std::make_unique<KeepMethodsPass>(options);
}

} // namespace approx
