#include "approx/Package/Package.h"

#include "Embedded.h"
#include "approx/Support/File.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Signals.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

LLD_HAS_DRIVER(elf)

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
    sys::RemoveFileOnSignal(path);
    return writeFile(path, contents);
  }

  SmallString<128> path;

private:
  FileRemover remover;
};

StringRef bytesOf(const Object &object) { return {object.data(), object.size()}; }

Binary link(StringRef runtime, std::vector<Object> objects, ArrayRef<const char *> options) {
  ScratchFile linked;
  if (Error error = linked.create(""))
    return error;
  SmallVector<const char *> words{"ld.lld",      "--eh-frame-hdr",   "--gc-sections",
                                  "--threads=1", "--as-needed",      "--no-mmap-output-file",
                                  "-o",          linked.path.c_str()};
  words.append(options.begin(), options.end());
  SmallVector<StringRef> contents(runtime.empty() ? 0 : 1, runtime);
  append_range(contents, map_range(objects, bytesOf));
  std::vector<ScratchFile> inputs(contents.size());
  for (auto [file, bytes] : zip(inputs, contents)) {
    if (Error error = file.create(bytes))
      return error;
    words.push_back(file.path.c_str());
  }
  objects.clear(); // The linker holds the weights twice more.
  words.append({loadedFrom(LIBM_SO), loadedFrom(LIBC_SO), loadedFrom(LD_SO)});

  std::string complaints;
  raw_string_ostream stream(complaints);
  const lld::Result result = lld::lldMain(words, stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("cannot link: " + complaints);
  return errorOrToExpected(MemoryBuffer::getFile(linked.path, false, false));
}

} // namespace

Binary linkVerifier(std::vector<Object> objects) {
  return link(embedded::runner(), std::move(objects),
              {"-pie", "-dynamic-linker", loadedFrom(LD_SO)});
}

Binary linkSharedLibrary(std::vector<Object> objects, const std::string &fileName) {
  // It is never unloaded, since threads that called it run its code when they end.
  return link(embedded::libraryRuntime(), std::move(objects),
              {"-shared", "-soname", fileName.c_str(), "-Bsymbolic", "--no-undefined", "-z",
               "nodelete", loadedFrom(LIBGCC_S_SO)});
}

Binary linkModule(std::vector<Object> objects) {
  return link("", std::move(objects), {"-shared", "-Bsymbolic", "--no-undefined"});
}

Binary linkStaticLibrary(ArrayRef<Object> objects) {
  // The runtime is a member of its own, so a program with two models takes it from the first.
  std::vector<NewArchiveMember> members;
  members.emplace_back(MemoryBufferRef(embedded::libraryRuntime(), "approx-runtime.o"));
  BumpPtrAllocator memory;
  StringSaver names(memory);
  for (auto [index, object] : enumerate(objects))
    members.emplace_back(
        MemoryBufferRef(bytesOf(object), names.save("part" + Twine(index) + ".o")));
  return writeArchiveToBuffer(members, SymtabWritingMode::NormalSymtab, object::Archive::K_GNU,
                              /*Deterministic=*/true, /*Thin=*/false);
}

} // namespace approx
