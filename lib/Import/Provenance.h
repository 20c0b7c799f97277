// The names and hashes of the files that a network comes from.
#pragma once

#include "approx/Import/Import.h"

#include <future>

namespace approx::importer {

class Provenance {
public:
  /// Starts to hash the files on the context's threads, so that importing need not wait.
  Provenance(mlir::MLIRContext &context, llvm::ArrayRef<Model> sources);

  /// Sets `net::kModels`, `net::kSha256`, `net::kExternalData`, `net::kOptions` and
  /// `net::kSubtracts`.
  void recordOn(mlir::Operation *network, const ImportOptions &options) const;

private:
  struct Hashed {
    std::string name;
    std::shared_future<std::string> sha256;
  };

  std::vector<Hashed> models;
  std::vector<Hashed> externalData;
};

} // namespace approx::importer
