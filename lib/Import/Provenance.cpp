#include "Provenance.h"

#include "approx/Dialect/Net/Hashes.h"
#include "approx/Dialect/Net/Net.h"
#include "approx/Dialect/Net/Paired.h"
#include "support/Sha256.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/ThreadPool.h>
#include <mlir/IR/Builders.h>

using namespace mlir;

namespace approx::importer {

Provenance::Provenance(MLIRContext &context, ArrayRef<Model> sources) {
  const auto start = [&](const SourceFile &file) -> Hashed {
    // The task owns the bytes, so a refusal does not wait for it.
    const auto hash = [bytes = file.bytes] { return runtime::sha256(bytes->getBuffer()); };
    return {file.name, context.isMultithreadingEnabled()
                           ? context.getThreadPool().async(hash)
                           : std::async(std::launch::deferred, hash).share()};
  };
  for (const Model &model : sources) {
    models.push_back(start(model.file));
    for (const SourceFile &file : model.externalData)
      if (file.bytes)
        externalData.push_back(start(file));
  }
}

void Provenance::recordOn(Operation *network, const ImportOptions &options) const {
  Builder builder(network);
  SmallVector<StringRef> names;
  SmallVector<StringRef> hashes;
  for (const Hashed &model : models) {
    names.push_back(model.name);
    hashes.push_back(model.sha256.get());
  }
  network->setAttr(net::kModels, builder.getStrArrayAttr(names));
  network->setAttr(net::kSha256, builder.getStrArrayAttr(hashes));
  SmallVector<Attribute> files;
  for (const Hashed &file : externalData)
    files.push_back(
        builder.getDictionaryAttr({{"name", builder.getStringAttr(file.name)},
                                   {"sha256", builder.getStringAttr(file.sha256.get())}}));
  if (!files.empty())
    network->setAttr(net::kExternalData, builder.getArrayAttr(files));
  NamedAttrList given;
  if (!options.inputShape.empty())
    given.set("input-shape", builder.getStringAttr(llvm::formatv(
                                 "{0:$[,]}", llvm::make_range(options.inputShape.begin(),
                                                              options.inputShape.end()))));
  if (!options.output.empty())
    given.set("output", builder.getStringAttr(options.output));
  if (!options.inputs.empty())
    given.set("input", builder.getStringAttr(llvm::join(options.inputs, " ")));
  if (!options.fixed.empty())
    given.set("fix", builder.getStringAttr(llvm::join(options.fixed, " ")));
  if (options.subtracted > 0) {
    given.set("minus", builder.getStringAttr(
                           llvm::join(ArrayRef(names).take_back(options.subtracted), " ")));
    network->setAttr(net::kSubtracts, builder.getUnitAttr());
  }
  if (!given.empty())
    network->setAttr(net::kOptions, given.getDictionary(builder.getContext()));
}

} // namespace approx::importer
