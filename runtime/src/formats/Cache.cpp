// An entry is a file that is named by its key's hash. It holds the contents, then a checksum.
#include "formats/Cache.h"

#include "formats/Writer.h"
#include "support/Pages.h"
#include "support/Sha256.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

namespace fs = std::filesystem;

namespace approx::runtime::cache {
namespace {

constexpr size_t kChecksumBytes = 4;
constexpr size_t kHashDigits = 64;

/// Empty if the user has no cache folder.
fs::path rootFolder() {
  for (const auto &[variable, inside] :
       {std::pair("XDG_CACHE_HOME", "approx"), {"HOME", ".cache/approx"}})
    if (const char *value = getenv(variable); value && *value == '/')
      return fs::path(value) / inside;
  return {};
}

fs::path entryPath(const fs::path &root, std::string_view key) {
  return root / "compiled" / sha256(key);
}

/// It covers the name too, so that one entry cannot stand in for another.
std::string checksumOf(const fs::path &path, std::string_view contents) {
  const std::string name = path.filename();
  uint32_t sum = 0;
  for (const std::string_view part : {std::string_view(name), contents})
    sum = crc32_z(sum, reinterpret_cast<const Bytef *>(part.data()), part.size());
  return {reinterpret_cast<const char *>(&sum), kChecksumBytes};
}

/// Null unless it is a file with something in it.
Pages mapEntry(const fs::path &path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return {};
  struct stat status{};
  Pages pages = fstat(descriptor, &status) == 0 ? mapFile(descriptor, status.st_size) : Pages();
  close(descriptor);
  return pages;
}

/// Whether this or an earlier release wrote it, as an entry or as the draft of one.
bool isOurs(const fs::path &path) {
  const std::string stem = path.stem();
  return stem.find_first_not_of("0123456789abcdef") == std::string::npos &&
         (stem.size() == kHashDigits || path.extension() == ".cubin");
}

void prune(const fs::path &root, const fs::path &newest) {
  struct Entry {
    std::pair<time_t, long> used;
    int64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  int64_t total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator at(root, fs::directory_options::skip_permission_denied,
                                           error);
       at != end(at); at.increment(error)) {
    struct stat status{};
    if (!isOurs(*at) || lstat(at->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    total += status.st_size;
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, status.st_size, *at});
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry &entry : entries)
    if (total > kMostBytes && entry.path != newest) {
      unlink(entry.path.c_str());
      total -= entry.size;
    }
}

} // namespace

std::optional<Bytes> recall(std::string_view key) {
  const fs::path root = rootFolder();
  if (root.empty())
    return std::nullopt;
  const fs::path path = entryPath(root, key);
  Pages pages = mapEntry(path);
  const std::string_view file(pages.get(), sizeOf(pages));
  const std::string_view contents = file.substr(0, file.size() - kChecksumBytes);
  if (file.size() < kChecksumBytes || !file.ends_with(checksumOf(path, contents)))
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0); // Marks it as used.
  return Bytes{contents, std::move(pages)};
}

bool remember(std::string_view key, std::string_view contents) {
  const fs::path root = rootFolder();
  if (root.empty())
    return false;
  const fs::path path = entryPath(root, key);
  std::error_code error;
  fs::create_directories(root, error);
  mkdir(path.parent_path().c_str(), S_IRWXU); // Entries hold weights, which may be private.
  fs::remove(path, error);                    // Or a link in its place would be followed.
  bool isKept = true;
  try {
    OutputFile file(path);
    for (size_t at = 0; at < contents.size(); at += kMegabyte) // The writer copies each part.
      file.write(contents.substr(at, kMegabyte));
    file.write(checksumOf(path, contents));
    file.commit();
  } catch (const Error &) {
    isKept = false;
  }
  prune(root, path);
  return isKept;
}

} // namespace approx::runtime::cache
