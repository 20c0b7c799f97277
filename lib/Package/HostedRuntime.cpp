#include "HostedRuntime.h"

#include "Embedded.h"
#include "approx/Package/Package.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

using namespace llvm;

namespace approx {
namespace {

/// Where this process found one of the C library's files. A verifier uses the same ones.
std::string loadedFrom(const char *library) {
  link_map *loaded = nullptr;
  dlinfo(dlopen(library, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void *>(&loaded));
  return loaded->l_name;
}

HostedRuntime ownRuntime() {
  const auto view = [](StringRef bytes) { return MemoryBuffer::getMemBuffer(bytes, "", false); };
  return {view(embedded::runner()), view(embedded::libraryRuntime()), loadedFrom(LIBC_SO),
          loadedFrom(LIBM_SO),      loadedFrom(LIBGCC_S_SO),          loadedFrom(LD_SO),
          loadedFrom(LD_SO)};
}

} // namespace

Expected<HostedRuntime> HostedRuntime::of(const cpu::Machine &machine) {
  if (machine.isOfThisArchitecture())
    return ownRuntime();
  const std::string compiler = sys::fs::getMainExecutable("approx-opt", nullptr);
  const StringRef prefix = sys::path::parent_path(sys::path::parent_path(compiler));
  const std::string folder = (prefix + "/lib/approx/" + machine.triple()).str();
  const auto path = [&](StringRef name) { return folder + "/" + name.str(); };
  const auto read = [&](StringRef name) -> std::unique_ptr<MemoryBuffer> {
    auto file = MemoryBuffer::getFile(path(name));
    return file ? std::move(*file) : nullptr;
  };
  const std::string interpreter = machine.architecture == cpu::Architecture::AArch64
                                      ? "/lib/ld-linux-aarch64.so.1"
                                      : "/lib64/ld-linux-x86-64.so.2";
  HostedRuntime runtime{
      read("ApproxRunner.o"), read("ApproxLibraryRuntime.o"),         path(LIBC_SO), path(LIBM_SO),
      path(LIBGCC_S_SO),      path(sys::path::filename(interpreter)), interpreter};
  const std::unique_ptr<MemoryBuffer> stamp = read("sources.sha256");
  const bool exists = stamp && runtime.runner && runtime.library;
  if (exists && stamp->getBuffer() == embedded::runtimeStamp())
    return runtime;
  return createStringError(
      "the runtime for " + machine.triple() +
      (exists ? " was built from other sources than this compiler, in " : " is missing from ") +
      folder + ". In Approx's source, run: tools/cross-runtime " + machine.triple() + " " + prefix +
      "\nnote: --emit=library with --freestanding needs no such runtime");
}

Error checkHostedRuntime(const cpu::Machine &machine) {
  return HostedRuntime::of(machine).takeError();
}

} // namespace approx
