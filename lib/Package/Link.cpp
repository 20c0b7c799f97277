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

Expected<std::unique_ptr<MemoryBuffer>> linkVerifier(ArrayRef<Object> objects) {
  ScratchFile linked;
  if (Error error = linked.create(""))
    return error;
  SmallVector<const char *> words{"ld.lld",
                                  "-pie",
                                  "--eh-frame-hdr",
                                  "--gc-sections",
                                  "--no-mmap-output-file",
                                  "--threads=1",
                                  "-dynamic-linker",
                                  loadedFrom(LD_SO),
                                  "-o",
                                  linked.path.c_str()};
  SmallVector<StringRef> contents{
      StringRef(approxRunnerBegin, approxRunnerEnd - approxRunnerBegin)};
  for (const Object &object : objects)
    contents.emplace_back(object.data(), object.size());
  std::vector<ScratchFile> inputs(contents.size());
  for (auto [file, bytes] : zip(inputs, contents)) {
    if (Error error = file.create(bytes))
      return error;
    words.push_back(file.path.c_str());
  }
  words.append({"--as-needed", loadedFrom(LIBM_SO), loadedFrom(LIBC_SO), loadedFrom(LD_SO)});

  std::string complaints;
  raw_string_ostream stream(complaints);
  const lld::Result result = lld::lldMain(words, stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("cannot link the verifier: " + complaints);
  return errorOrToExpected(MemoryBuffer::getFile(linked.path, false, false));
}

} // namespace approx
