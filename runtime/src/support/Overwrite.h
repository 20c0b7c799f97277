// The guard that keeps a run from writing over its own files. The compiler uses it too.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace approx::runtime {

/// Whether writing to one path would replace what the other holds, or will hold. Links and other
/// spellings are seen through. A device or a pipe holds nothing that could be lost.
inline bool isSameFile(const std::filesystem::path &one, const std::filesystem::path &other) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(one, error))
    return fs::is_regular_file(one, error) && fs::equivalent(one, other, error);
  const fs::path resolved = fs::weakly_canonical(fs::absolute(one, error), error);
  return !resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(other, error), error);
}

/// The first of `files` that writing to `output` would replace.
inline std::optional<std::string> overwrittenBy(const std::string &output,
                                                std::span<const std::string> files) {
  for (const std::string &file : files)
    if (isSameFile(output, file))
      return file;
  return std::nullopt;
}

} // namespace approx::runtime
