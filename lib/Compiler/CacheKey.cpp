#include "CacheKey.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/HashBuilder.h>

using namespace llvm;

namespace approx {

std::string cacheKey(ArrayRef<Model> models, const CompileOptions &options,
                     const cpu::Machine &machine) {
  HashBuilder<BLAKE3, endianness::native> key;
  sys::fs::file_status compiler;
  const std::error_code error = sys::fs::status("/proc/self/exe", compiler);
  key.add(error.value(), compiler.getSize(),
          compiler.getLastModificationTime().time_since_epoch().count());

  // A new option does not compile until it is named here. The unused ones do not reach the code.
  const auto &[paths, path, name, emit, stage, import, analyses, processor, fuse, cache, depfile] =
      options;
  const auto &[inputShape, cut] = import;
  key.add(emit, ArrayRef(analyses), processor, machine.instructionSet, fuse, ArrayRef(inputShape),
          cut);

  const auto addFile = [&](const SourceFile &file) {
    key.add(file.name, file.bytes != nullptr, file.bytes ? file.bytes->getBuffer() : "");
  };
  for (const Model &model : models) {
    addFile(model.file);
    for_each(model.externalData, addFile);
  }
  return toHex(key.getHasher().final());
}

} // namespace approx
