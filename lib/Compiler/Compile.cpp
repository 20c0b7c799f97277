#include "approx/Compiler/Compiler.h"

#include "Build.h"
#include "CacheKey.h"
#include "Methods.h"
#include "approx/Conversion/Parameters.h"
#include "approx/Conversion/Passes.h"
#include "approx/Dialect/Approx/Approx.h"
#include "approx/Dialect/Kernel/Passes.h"
#include "approx/Dialect/Net/Depth.h"
#include "approx/Dialect/Net/Passes.h"
#include "approx/Dialect/Weights/Weights.h"
#include "approx/Package/Package.h"
#include "approx/Support/File.h"
#include "approx/Support/Table.h"
#include "formats/Cache.h"
#include "support/Overwrite.h"

#include <llvm/ADT/StringExtras.h>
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

using Deliver = function_ref<ExitStatus(Product)>;

/// Freeing the IR op by op would take a noticeable share of the time, just before the exit.
MLIRContext &lastingContext() {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext &context = *new MLIRContext(registry, threadingThatFits());
  llvm::BuryPointer(&context);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  return context;
}

ExitStatus refuse(llvm::Error fromImporter) {
  llvm::errs() << StringRef(llvm::toString(std::move(fromImporter))).rtrim() << "\n";
  return kBadInput;
}

ArrayRef<std::string> analysesOf(const CompileOptions &options) {
  static const std::string kBounds = "bounds";
  return options.analyses.empty() && !options.methods.empty() ? ArrayRef(kBounds)
                                                              : ArrayRef(options.analyses);
}

Devices devicesOf(const CompileOptions &options) {
  return options.forCuda ? Devices::CpuAndCuda : Devices::Cpu;
}

/// Runs the stages from `first` to `last`. Each pass leaves alone what is already past it, so a
/// dump from any stage can resume here.
LogicalResult lower(ModuleOp module, Stage first, Stage last, const CompileOptions &options) {
  PassManager passes(module.getContext());
  // Checking every edge of every kernel after every pass would take longer than compiling.
  passes.enableVerifier(options.emit == Emit::Mlir);
  if (first <= Stage::Net && last >= Stage::Net && module.lookupSymbol("network"))
    net::buildPreparePipeline(passes, /*blockPixels=*/true, /*releasesTables=*/true);
  if (last >= Stage::Approx)
    passes.addPass(createInterpretPass(analysesOf(options)));
  if (last >= Stage::Approx && !options.methods.empty())
    passes.addPass(createKeepMethodsPass(options));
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

ExitStatus checkHeader(const CompileOptions &options) {
  const std::string header = headerPath(options);
  if (options.emit == Emit::Library && header.empty())
    return complain(kBadInput, "-o: a library and its header need a file, such as libmodel.so");
  if (options.freestanding && !isStaticLibrary(options))
    return complain(kBadInput, "-o: a freestanding library is static, so its name must end in .a");
  if (header.empty())
    return kSuccess;
  const auto existing = llvm::MemoryBuffer::getFile(header);
  if (runtime::isSameFile(header, options.output) ||
      (existing && !(*existing)->getBuffer().starts_with(kHeaderBanner)))
    return complain(kBadInput, "the header would overwrite " + header +
                                   ". Choose another --name, or another folder with -o");
  return kSuccess;
}

std::string escapedForMake(StringRef path) {
  std::string text;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#' || letter == '$')
      text += letter == '$' ? '$' : '\\';
    text += letter;
  }
  return text;
}

std::string dependencyRule(StringRef target, ArrayRef<std::string> sources) {
  return escapedForMake(target) + ": " + llvm::join(llvm::map_range(sources, escapedForMake), " ") +
         "\n";
}

ExitStatus write(const CompileOptions &options, Product product) {
  llvm::Error error =
      writeFile(options.output, product.contents, isLinked(options) && !isStaticLibrary(options));
  if (!error && !product.header.empty())
    error = writeFile(headerPath(options), product.header);
  if (!error && !options.depfile.empty())
    error = writeFile(options.depfile, dependencyRule(options.output, product.sources));
  return error ? complain(kMachineFailed, llvm::toString(std::move(error))) : kSuccess;
}

ExitStatus emitCuda(ModuleOp module, const cpu::Machine &machine, const CompileOptions &options,
                    Deliver deliver) {
  if (headerPath(options).empty()) {
    ConstantPool constants;
    const std::optional<cuda::Code> code = lowerToCuda(module, machine, constants);
    return code ? deliver({code->text()}) : kBadInput;
  }
  const std::optional<std::string> source = cudaSource(module, machine, options.name);
  return source ? deliver({*source, cudaHeader(module, options.name)}) : kBadInput;
}

Binary link(std::vector<Object> objects, const cpu::Machine &machine,
            const CompileOptions &options) {
  if (options.emit == Emit::Verifier)
    return linkVerifier(std::move(objects), machine);
  if (options.emit == Emit::Module)
    return linkModule(std::move(objects), machine);
  return isStaticLibrary(options)
             ? linkStaticLibrary(objects, machine)
             : linkSharedLibrary(std::move(objects), machine,
                                 llvm::sys::path::filename(options.output).str());
}

/// The cache's entry for this very module, or a new one. Nothing after a diagnostic.
std::optional<Generated> codeFor(ModuleOp structure, StringRef name, const cpu::Machine &machine,
                                 const CompileOptions &options) {
  MLIRContext *context = structure.getContext();
  const bool caches = options.cache != Caching::None && structure.lookupSymbol("network");
  const std::string key = caches ? codeKey(structure, name, options, machine) : "";
  if (const std::optional<runtime::Bytes> entry =
          caches ? runtime::cache::recall(key) : std::nullopt)
    if (std::optional<Generated> cached = Generated::fromBytes(entry->view, context))
      return cached;
  if (failed(lower(structure, Stage::Approx, Stage::Kernel, options)))
    return std::nullopt;
  std::optional<Generated> generated = generate(structure, machine, devicesOf(options), name);
  if (generated && caches)
    runtime::cache::remember(key, generated->toBytes(context));
  return generated;
}

/// The weights and the description are taken out before the code is generated or looked up. So the
/// code can depend on nothing that its key lacks. None after a diagnostic.
std::vector<Object> objectsFor(ModuleOp module, const cpu::Machine &machine,
                               const CompileOptions &options) {
  const bool isNetwork = module.lookupSymbol("network") != nullptr;
  if (isNetwork && (failed(lower(module, Stage::Net, Stage::Net, options)) ||
                    failed(describeNetwork(module, analysesOf(options)))))
    return {};
  const auto description = module->getAttrOfType<StringAttr>(abstract::kDescription);
  Parameters parameters;
  if (isNetwork) {
    module->removeAttr(abstract::kDescription);
    parameters = Parameters::takeFrom(module);
  }
  const std::string name = options.emit == Emit::Library ? options.name : kVerifierName.str();
  std::optional<Generated> code = codeFor(module, name, machine, options);
  if (!code)
    return {};
  code->objects.push_back(dataObject(
      code->constants, [&](ElementsAttr table) { return parameters.valueOf(table); }, description,
      machine, name));
  // The linker needs the room.
  releaseTablesUnusedBy(*OwningOpRef(ModuleOp::create(module.getLoc())));
  return std::move(code->objects);
}

ExitStatus emitLinked(ModuleOp module, const cpu::Machine &machine, const CompileOptions &options,
                      Deliver deliver) {
  const bool isLibrary = options.emit == Emit::Library;
  std::vector<Object> objects = objectsFor(module, machine, options);
  if (objects.empty())
    return kBadInput;
  Binary binary = link(std::move(objects), machine, options);
  if (!binary)
    return complain(kMachineFailed, llvm::toString(binary.takeError()));
  return deliver({(*binary)->getBuffer(), isLibrary ? libraryHeader(module, options.name) : ""});
}

ExitStatus emitFreestanding(ModuleOp module, const cpu::Machine &machine,
                            const CompileOptions &options, Deliver deliver) {
  const std::optional<FreestandingLibrary> library =
      buildFreestanding(module, machine, options.methods, options.name);
  if (!library)
    return kBadInput;
  const std::string member = options.name + ".o";
  Binary archive = archiveOf({{{library->object.data(), library->object.size()}, member}});
  if (!archive)
    return complain(kMachineFailed, llvm::toString(archive.takeError()));
  return deliver({(*archive)->getBuffer(), library->header});
}

ExitStatus emit(ModuleOp module, const cpu::Machine &machine, const CompileOptions &options,
                Deliver deliver) {
  if (isLinked(options))
    return emitLinked(module, machine, options, deliver);
  if (failed(lower(module, Stage::Net, options.emit == Emit::Mlir ? options.stage : Stage::Kernel,
                   options)))
    return kBadInput;
  if (options.emit == Emit::Mlir) {
    // An edit of the dump's network would not reach its twin.
    for (auto twin : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (twin.getName().ends_with(net::kUnfolded))
        twin.erase();
    std::string text;
    llvm::raw_string_ostream stream(text);
    module.print(stream); // `<<` would leave out the resources, which hold the weights.
    return deliver({text});
  }
  if (options.freestanding)
    return emitFreestanding(module, machine, options, deliver);
  if (options.emit == Emit::Cuda)
    return emitCuda(module, machine, options, deliver);
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> code =
      buildModule(module, machine, devicesOf(options), context).code;
  return code ? deliver({llvm::to_string(*code)}) : kBadInput;
}

ExitStatus finish(OwningOpRef<ModuleOp> network, const cpu::Machine &machine,
                  const CompileOptions &options, Deliver deliver) {
  const ModuleOp module = network.release();
  llvm::BuryPointer(module.getAsOpaquePointer());
  return emit(module, machine, options, deliver);
}

ExitStatus resume(const cpu::Machine &machine, const CompileOptions &options, Deliver deliver) {
  OwningOpRef<ModuleOp> dump = parseSourceFile<ModuleOp>(options.inputs[0], &lastingContext());
  if (!dump)
    return kBadInput;
  const bool stopsEarly = options.emit == Emit::Mlir && options.stage < Stage::Approx;
  if (!dump->lookupSymbol("network") && (stopsEarly || !options.analyses.empty()))
    return complain(kBadInput, Twine(stopsEarly ? "--stage" : "--analyses") +
                                   " has no effect, since the programs of " + options.inputs[0] +
                                   " have been made already. Leave it out");
  return finish(std::move(dump), machine, options, deliver);
}

ExitStatus buildModels(std::vector<Model> models, const cpu::Machine &machine,
                       const CompileOptions &options, Deliver deliver) {
  const bool caches = options.cache == Caching::Output;
  const std::string key = caches ? cacheKey(models, options, machine) : "";
  if (caches)
    if (const std::optional<runtime::Bytes> cached = runtime::cache::recall(key))
      return deliver({.contents = cached->view, .isCached = true});
  auto imported = options.networks.empty()
                      ? importModels(lastingContext(), models, options.import)
                      : importNetworks(lastingContext(), models, options.networks, options.import);
  if (!imported)
    return refuse(imported.takeError());
  // External data is mapped, so another process may have rewritten it meanwhile.
  const bool keeps = caches && key == cacheKey(models, options, machine);
  models.clear();
  return finish(std::move(*imported), machine, options, [&](Product product) {
    product.isCached = keeps && runtime::cache::remember(key, product.contents);
    return deliver(product);
  });
}

} // namespace

ExitStatus complain(ExitStatus status, const Twine &message) {
  llvm::errs() << "approx-opt: error: " << message << "\n";
  return status;
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<weights::WeightsDialect, net::NetDialect, abstract::ApproxDialect,
                  kernel::KernelDialect, func::FuncDialect>();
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

bool isLinked(const CompileOptions &options) {
  return !options.freestanding &&
         llvm::is_contained({Emit::Verifier, Emit::Library, Emit::Module}, options.emit);
}

bool resumesDump(const CompileOptions &options) {
  return options.inputs.size() == 1 && options.inputs[0].ends_with(".mlir");
}

std::string headerPath(const CompileOptions &options) {
  if ((options.emit != Emit::Library && options.emit != Emit::Cuda) || options.output == "-" ||
      (fs::exists(options.output) && !fs::is_regular_file(options.output)))
    return "";
  SmallString<128> path = llvm::sys::path::parent_path(options.output);
  llvm::sys::path::append(path, options.name + (options.emit == Emit::Cuda ? ".cuh" : ".h"));
  return std::string(path);
}

ExitStatus guard(ArrayRef<Output> outputs, ArrayRef<std::string> inputs) {
  for (const auto &[option, path] : outputs)
    if (const std::optional<std::string> input = runtime::overwrittenBy(path, inputs))
      return complain(kBadInput, option + " " + path + " would overwrite an input, " + *input +
                                     ". Name another file");
  return kSuccess;
}

ExitStatus build(const CompileOptions &options, ArrayRef<Output> outputs, Deliver deliver) {
  llvm::Expected<cpu::Machine> machine =
      cpu::Machine::named(options.cpu, options.target, options.freestanding);
  if (!machine)
    return complain(kBadInput, llvm::toString(machine.takeError()));
  if (llvm::Error error = isLinked(options) ? checkHostedRuntime(*machine) : llvm::Error::success())
    return complain(kBadInput, llvm::toString(std::move(error)));

  llvm::Expected<std::vector<Model>> models =
      resumesDump(options) ? std::vector<Model>() : readModels(options.inputs);
  if (!models)
    return refuse(models.takeError());
  std::vector<std::string> sources = options.inputs;
  for (const Model &model : *models)
    for (const SourceFile &weights : model.externalData)
      sources.push_back(weights.path);
  if (!options.vnnlib.empty())
    sources.push_back(options.vnnlib);
  if (const ExitStatus status = guard(outputs, sources))
    return status;
  const auto withSources = [&](Product product) {
    product.sources = sources;
    return deliver(product);
  };
  return resumesDump(options) ? resume(*machine, options, withSources)
                              : buildModels(std::move(*models), *machine, options, withSources);
}

ExitStatus compile(const CompileOptions &options) {
  if (const ExitStatus status = checkHeader(options))
    return status;
  SmallVector<Output> outputs;
  if (options.output != "-")
    outputs.push_back({"-o", options.output});
  if (const std::string header = headerPath(options); !header.empty())
    outputs.push_back({"the header", header});
  if (!options.depfile.empty()) {
    for (const auto &[option, path] : outputs)
      if (runtime::isSameFile(options.depfile, path))
        return complain(kBadInput, "--depfile and " + option + " are one file. Name another");
    outputs.push_back({"--depfile", options.depfile});
  }
  return build(options, outputs, [&](Product product) { return write(options, product); });
}

} // namespace approx
