#include "CacheKey.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/HashBuilder.h>

using namespace llvm;

namespace approx {
namespace {

using Key = HashBuilder<BLAKE3, endianness::native>;

/// What both kinds of key begin with.
void addCompilation(Key &key, StringRef kind, const CompileOptions &options,
                    const cpu::Machine &machine) {
  sys::fs::file_status compiler;
  const std::error_code error = sys::fs::status("/proc/self/exe", compiler);
  key.add(kind, error.value(), compiler.getSize(),
          compiler.getLastModificationTime().time_since_epoch().count());

  // A new option or trait of a processor does not compile until it is named here. The unused ones
  // do not reach the code that is generated from a module.
  const auto &[paths, path, name, emit, stage, import, analyses, methods, processor, target,
               forCuda, freestanding, fuse, cache, depfile, vnnlib, networks] = options;
  const auto &[architecture, instructionSet, tuning, vectorBytes, vectorRegisters, isFreestanding] =
      machine;
  key.add(ArrayRef(analyses), ArrayRef(methods), forCuda, fuse, architecture, instructionSet,
          tuning, vectorBytes, vectorRegisters, isFreestanding);
}

/// The names of variables do not reach the verifier.
void addNetwork(Key &key, const DeclaredNetwork &network) {
  const auto &[name, model, equalTo, inputs, hidden, outputs] = network;
  key.add(name, model, equalTo);
  for (const std::vector<DeclaredTensor> *tensors : {&inputs, &hidden, &outputs}) {
    key.add(tensors->size());
    for (const auto &[variable, shape, value] : *tensors)
      key.add(ArrayRef(shape), value);
  }
}

} // namespace

std::string codeKey(mlir::ModuleOp structure, StringRef name, const CompileOptions &options,
                    const cpu::Machine &machine) {
  Key key;
  addCompilation(key, "code", options, machine);
  std::string text;
  raw_string_ostream stream(text);
  structure.print(stream, mlir::OpPrintingFlags().printGenericOpForm());
  key.add(name, text);
  return toHex(key.getHasher().final());
}

std::string cacheKey(ArrayRef<Model> models, const CompileOptions &options,
                     const cpu::Machine &machine) {
  Key key;
  addCompilation(key, "output", options, machine);
  const auto &[inputShape, cut, inputs, fixed, arithmetic, subtracted] = options.import;
  key.add(options.emit, ArrayRef(inputShape), cut, ArrayRef(inputs), ArrayRef(fixed), arithmetic,
          subtracted);
  const bool isUsual = importsAsUsual(models, options.networks, options.import);
  const auto networks = isUsual ? ArrayRef<DeclaredNetwork>() : ArrayRef(options.networks);
  key.add(networks.size());
  for (const DeclaredNetwork &network : networks)
    addNetwork(key, network);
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
