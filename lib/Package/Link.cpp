#include "approx/Package/Package.h"

#include "HostedRuntime.h"
#include "approx/Support/File.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Signals.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace approx {
namespace {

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

enum class Kind { Verifier, Library, Module };

Binary link(Kind kind, std::vector<Object> objects, const cpu::Machine &machine,
            ArrayRef<const char *> options) {
  Expected<HostedRuntime> runtime = HostedRuntime::of(machine);
  if (!runtime)
    return runtime.takeError();
  ScratchFile linked;
  if (Error error = linked.create(""))
    return error;
  SmallVector<const char *> words{"ld.lld",      "--eh-frame-hdr",   "--gc-sections",
                                  "--threads=1", "--as-needed",      "--no-mmap-output-file",
                                  "-o",          linked.path.c_str()};
  words.append(options.begin(), options.end());
  if (machine.architecture == cpu::Architecture::AArch64)
    words.push_back("--fix-cortex-a53-843419");
  SmallVector<StringRef> contents;
  if (kind == Kind::Verifier) {
    words.append({"-dynamic-linker", runtime->interpreter.c_str()});
    contents.push_back(runtime->runner->getBuffer());
  } else if (kind == Kind::Library) {
    words.push_back(runtime->libgcc.c_str());
    contents.push_back(runtime->library->getBuffer());
  }
  append_range(contents, map_range(objects, bytesOf));
  std::vector<ScratchFile> inputs(contents.size());
  for (auto [file, bytes] : zip(inputs, contents)) {
    if (Error error = file.create(bytes))
      return error;
    words.push_back(file.path.c_str());
  }
  objects.clear(); // The linker holds the weights twice more.
  words.append({runtime->libm.c_str(), runtime->libc.c_str(), runtime->loader.c_str()});

  std::string complaints;
  raw_string_ostream stream(complaints);
  const lld::Result result = lld::lldMain(words, stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("cannot link: " + complaints);
  return errorOrToExpected(MemoryBuffer::getFile(linked.path, false, false));
}

} // namespace

Binary linkVerifier(std::vector<Object> objects, const cpu::Machine &machine) {
  return link(Kind::Verifier, std::move(objects), machine, {"-pie"});
}

Binary linkSharedLibrary(std::vector<Object> objects, const cpu::Machine &machine,
                         const std::string &fileName) {
  // It is never unloaded, since threads that called it run its code when they end.
  return link(
      Kind::Library, std::move(objects), machine,
      {"-shared", "-soname", fileName.c_str(), "-Bsymbolic", "--no-undefined", "-z", "nodelete"});
}

Binary linkModule(std::vector<Object> objects, const cpu::Machine &machine) {
  return link(Kind::Module, std::move(objects), machine,
              {"-shared", "-Bsymbolic", "--no-undefined"});
}

Binary linkStaticLibrary(ArrayRef<Object> objects, const cpu::Machine &machine) {
  Expected<HostedRuntime> runtime = HostedRuntime::of(machine);
  if (!runtime)
    return runtime.takeError();
  // The runtime is a member of its own, so a program with two models takes it from the first.
  SmallVector<MemoryBufferRef> members{{runtime->library->getBuffer(), "approx-runtime.o"}};
  BumpPtrAllocator memory;
  StringSaver names(memory);
  for (auto [index, object] : enumerate(objects))
    members.emplace_back(bytesOf(object), names.save("part" + Twine(index) + ".o"));
  return archiveOf(members);
}

Binary archiveOf(ArrayRef<MemoryBufferRef> members) {
  return writeArchiveToBuffer(std::vector<NewArchiveMember>(members.begin(), members.end()),
                              SymtabWritingMode::NormalSymtab, object::Archive::K_GNU,
                              /*Deterministic=*/true, /*Thin=*/false);
}

} // namespace approx
