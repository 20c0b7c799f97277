// The files in which a model keeps its weights.
#pragma once

#include "approx/Import/Import.h"

#include <filesystem>
#include <map>

namespace approx::importer {

/// Opens each file once, so that tensors come from the bytes that are hashed.
class ExternalData {
public:
  /// Files are read only from inside `folder`, the model's own.
  explicit ExternalData(std::filesystem::path folder) : folder(std::move(folder)) {}

  /// A file that cannot be read is refused only by `bytesOf`, since no output may depend on it.
  void add(const std::string &location);
  llvm::StringRef bytesOf(const std::string &location) const;

  std::vector<SourceFile> files() const;

private:
  struct Entry {
    SourceFile file;
    std::string refusal;
  };

  std::filesystem::path folder;
  std::map<std::string, Entry> entries;
};

} // namespace approx::importer
