#include "approx/Package/Package.h"

#include "approx/Support/File.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

LLD_HAS_DRIVER(elf)

// Runner.s holds the runtime, the command line and the C++ library as one object file.
extern "C" const char approxRunnerBegin[], approxRunnerEnd[];

using namespace llvm;

namespace approx {
namespace {

/// Where this process found one of the C library's files. A verifier uses the same ones.
const char *loadedFrom(const char *library) {
  link_map *loaded = nullptr;
  dlinfo(dlopen(library, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void *>(&loaded));
  return loaded->l_name;
}

class ScratchFile {
public:
  Error create(StringRef contents) {
    if (const std::error_code error = sys::fs::createTemporaryFile("approx", "o", path))
      return createStringError(error,
                               "cannot make a temporary file (see TMPDIR): " + error.message());
    remover.setFile(path);
    return writeFile(path, contents);
  }

  SmallString<128> path;

private:
  FileRemover remover;
};

} // namespace

Expected<std::unique_ptr<MemoryBuffer>> linkVerifier(StringRef object) {
  ScratchFile runner;
  ScratchFile model;
  ScratchFile linked;
  const StringRef runnerBytes(approxRunnerBegin, approxRunnerEnd - approxRunnerBegin);
  for (auto [file, contents] : {std::pair(&runner, runnerBytes), {&model, object}, {&linked, ""}})
    if (Error error = file->create(contents))
      return error;

  std::string complaints;
  raw_string_ostream stream(complaints);
  const lld::Result result =
      lld::lldMain({"ld.lld", "-pie", "--eh-frame-hdr", "--gc-sections", "--no-mmap-output-file",
                    "--threads=1", "-dynamic-linker", loadedFrom(LD_SO), "-o", linked.path.c_str(),
                    runner.path.c_str(), model.path.c_str(), "--as-needed", loadedFrom(LIBM_SO),
                    loadedFrom(LIBC_SO), loadedFrom(LD_SO)},
                   stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("cannot link the verifier: " + complaints);
  return errorOrToExpected(MemoryBuffer::getFile(linked.path, false, false));
}

} // namespace approx
