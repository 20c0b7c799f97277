#include "approx/Compiler/Compiler.h"

#include "approx/Conversion/Passes.h"
#include "approx/Dialect/Approx/Approx.h"
#include "approx/Dialect/Kernel/Passes.h"
#include "approx/Dialect/Net/Passes.h"
#include "approx/Package/Package.h"
#include "approx/Support/File.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/ScopedPrinter.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Transforms/Passes.h>

#include <sys/resource.h>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace approx {
namespace {

/// Under a tight `ulimit`, threads' stacks and heaps would take the room that compiling needs, and
/// jemalloc crashes if it cannot make a new thread's arena.
MLIRContext::Threading threadingThatFits() {
  constexpr rlim_t kAmplePerThread = rlim_t{256} << 20;
  const rlim_t ample = kAmplePerThread * llvm::hardware_concurrency().compute_thread_count();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < ample)
      return MLIRContext::Threading::DISABLED;
  return MLIRContext::Threading::ENABLED;
}

OwningOpRef<ModuleOp> read(MLIRContext &context, const CompileOptions &options) {
  if (options.inputs.size() == 1 && options.inputs[0].ends_with(".mlir"))
    return parseSourceFile<ModuleOp>(options.inputs[0], &context);
  auto imported = importOnnx(context, options.inputs, options.import);
  if (imported)
    return std::move(*imported);
  llvm::errs() << StringRef(llvm::toString(imported.takeError())).rtrim() << "\n";
  return nullptr;
}

/// Each pass leaves alone what is already past it, so a dump from any stage can resume here.
LogicalResult lower(ModuleOp module, const CompileOptions &options) {
  const Stage last = options.emit == Emit::Mlir ? options.stage : Stage::Kernel;
  PassManager passes(module.getContext());
  // Checking every edge of every kernel after every pass would take longer than compiling.
  passes.enableVerifier(options.emit == Emit::Mlir);
  if (last >= Stage::Net && module.lookupSymbol("network"))
    net::buildPreparePipeline(passes, /*blockPixels=*/true, /*releasesTables=*/true);
  if (last >= Stage::Approx)
    passes.addPass(createInterpretPass(options.analyses));
  if (last >= Stage::Kernel) {
    OpPassManager &programs = passes.nest<func::FuncOp>();
    programs.addPass(createApproxToKernelPass());
    if (options.fuse)
      programs.addPass(kernel::createFusePass());
    programs.addPass(createCSEPass());
    programs.addPass(kernel::createListRowsPass());
  }
  // A target trusts its kernels, and a wrong one could give a false proof.
  return failure(failed(passes.run(module)) || failed(verify(module)));
}

bool isStaticLibrary(const CompileOptions &options) {
  return options.emit == Emit::Library && options.output.ends_with(".a");
}

bool isLinked(const CompileOptions &options) {
  return llvm::is_contained({Emit::Verifier, Emit::Library, Emit::Module}, options.emit);
}

/// Empty if the output has no header.
std::string headerPath(const CompileOptions &options) {
  if ((options.emit != Emit::Library && options.emit != Emit::Cuda) || options.output == "-" ||
      (fs::exists(options.output) && !fs::is_regular_file(options.output)))
    return "";
  SmallString<128> path = llvm::sys::path::parent_path(options.output);
  llvm::sys::path::append(path, options.name + (options.emit == Emit::Cuda ? ".cuh" : ".h"));
  return std::string(path);
}

ExitStatus checkOutputs(const CompileOptions &options) {
  for (const std::string &input : options.inputs)
    if (fs::equivalent(input, options.output))
      return complain(kBadInput,
                      "-o " + options.output + " would overwrite an input. Name another file");
  const std::string header = headerPath(options);
  if (options.emit == Emit::Library && header.empty())
    return complain(kBadInput, "-o: a library and its header need a file, such as libmodel.so");
  const auto existing = llvm::MemoryBuffer::getFile(header);
  if (header == options.output ||
      (existing && !(*existing)->getBuffer().starts_with(kHeaderBanner)))
    return complain(kBadInput, "the header would overwrite " + header +
                                   ". Choose another --name, or another folder with -o");
  return kSuccess;
}

ExitStatus write(const CompileOptions &options, StringRef contents, StringRef header = "") {
  llvm::Error error =
      writeFile(options.output, contents, isLinked(options) && !isStaticLibrary(options));
  if (!error && !header.empty())
    error = writeFile(headerPath(options), header);
  return error ? complain(kMachineFailed, llvm::toString(std::move(error))) : kSuccess;
}

ExitStatus emitCuda(ModuleOp module, const cpu::Machine &machine, const CompileOptions &options) {
  if (headerPath(options).empty()) {
    ConstantPool constants;
    const std::optional<cuda::Code> code = lowerToCuda(module, machine, constants);
    return code ? write(options, code->text()) : kBadInput;
  }
  const std::optional<std::string> source = cudaSource(module, machine, options.name);
  return source ? write(options, *source, cudaHeader(module, options.name)) : kBadInput;
}

Binary link(ArrayRef<Object> objects, const CompileOptions &options) {
  if (options.emit == Emit::Verifier)
    return linkVerifier(objects);
  if (options.emit == Emit::Module)
    return linkModule(objects);
  return isStaticLibrary(options)
             ? linkStaticLibrary(objects)
             : linkSharedLibrary(objects, llvm::sys::path::filename(options.output).str());
}

ExitStatus emitLinked(ModuleOp module, const cpu::Machine &machine, const CompileOptions &options) {
  const bool isLibrary = options.emit == Emit::Library;
  const std::vector<Object> objects =
      buildObjects(module, machine, isLibrary ? options.name : kVerifierName.str());
  if (objects.empty())
    return kBadInput;
  Binary binary = link(objects, options);
  if (!binary)
    return complain(kMachineFailed, llvm::toString(binary.takeError()));
  return write(options, (*binary)->getBuffer(),
               isLibrary ? libraryHeader(module, options.name) : "");
}

ExitStatus emit(ModuleOp module, const cpu::Machine &machine, const CompileOptions &options) {
  if (options.emit == Emit::Mlir) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module.print(stream); // `<<` would leave out the resources, which hold the weights.
    return write(options, text);
  }
  if (options.emit == Emit::Cuda)
    return emitCuda(module, machine, options);
  if (options.emit == Emit::Llvm) {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> code = buildModule(module, machine, context);
    return code ? write(options, llvm::to_string(*code)) : kBadInput;
  }
  return emitLinked(module, machine, options);
}

} // namespace

ExitStatus complain(ExitStatus status, const Twine &message) {
  llvm::errs() << "approx-opt: error: " << message << "\n";
  return status;
}

void registerDialects(DialectRegistry &registry) {
  registry
      .insert<net::NetDialect, abstract::ApproxDialect, kernel::KernelDialect, func::FuncDialect>();
  cpu::registerDialects(registry);
}

void registerPasses() {
  net::registerPasses();
  registerPass([] { return createInterpretPass(); });
  for (auto *create : {createDifferentiatePass, createApproxToKernelPass, kernel::createFusePass,
                       kernel::createListRowsPass, cpu::createKernelToCpuPass})
    registerPass(create);
  registerCSEPass();
}

ExitStatus compile(const CompileOptions &options, function_ref<bool(ModuleOp)> isNeeded) {
  llvm::Expected<cpu::Machine> machine = cpu::Machine::named(options.cpu);
  if (!machine)
    return complain(kBadInput, "--cpu: " + llvm::toString(machine.takeError()));
  if (isLinked(options) && !machine->isOfThisArchitecture())
    return complain(kBadInput,
                    "--cpu: a verifier for " + machine->instructionSet +
                        " has to be built on such a machine. --emit=llvm works anywhere");
  if (const ExitStatus status = checkOutputs(options))
    return status;

  DialectRegistry registry;
  registerDialects(registry);
  // Freeing the IR op by op would take a noticeable share of the time, just before the exit.
  MLIRContext &context = *new MLIRContext(registry, threadingThatFits());
  llvm::BuryPointer(&context);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  const ModuleOp module = read(context, options).release();
  llvm::BuryPointer(module.getAsOpaquePointer());
  if (module && isNeeded && !isNeeded(module))
    return kSuccess;
  return module && succeeded(lower(module, options)) ? emit(module, *machine, options) : kBadInput;
}

} // namespace approx
