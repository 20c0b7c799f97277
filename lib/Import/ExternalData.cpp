#include "ExternalData.h"

#include "Refusal.h"

namespace fs = std::filesystem;

namespace approx::importer {
namespace {

fs::path findExternalFile(const std::string &location, const fs::path &folder) {
  const auto requireInside = [&](const fs::path &relative) {
    if (relative.is_absolute() || (!relative.empty() && *relative.begin() == ".."))
      refuse("Its external data file {0} is outside the model's folder.\n"
             "Save the model with its data beside it, as a file and not as a link.",
             quote(location));
  };
  requireInside(fs::path(location).lexically_normal());
  std::error_code error;
  fs::path file = fs::canonical(folder / location, error);
  if (error || !fs::is_regular_file(file, error))
    refuse("Its external data file {0} is missing.\n"
           "Copy that file into the model's folder, from where the model was exported.",
           quote(location));
  requireInside(file.lexically_relative(folder));
  return file;
}

std::unique_ptr<llvm::MemoryBuffer> mapFile(const std::string &location, const fs::path &folder) {
  auto buffer = llvm::MemoryBuffer::getFile(findExternalFile(location, folder).string(),
                                            /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer)
    refuse("Its external data file {0} cannot be read: {1}.", quote(location),
           buffer.getError().message());
  return std::move(*buffer);
}

} // namespace

void ExternalData::add(const std::string &location) {
  if (entries.contains(location))
    return;
  Entry &entry = entries[location];
  entry.file = {.path = folder / location, .name = location, .bytes = nullptr};
  try {
    entry.file.bytes = mapFile(location, folder);
  } catch (const Refusal &refusal) {
    entry.refusal = refusal.what();
  }
}

llvm::StringRef ExternalData::bytesOf(const std::string &location) const {
  const Entry &entry = entries.at(location);
  if (!entry.file.bytes)
    throw Refusal(entry.refusal);
  return entry.file.bytes->getBuffer();
}

std::vector<SourceFile> ExternalData::files() const {
  std::vector<SourceFile> files;
  files.reserve(entries.size());
  for (const auto &[location, entry] : entries)
    files.push_back(entry.file);
  return files;
}

} // namespace approx::importer
