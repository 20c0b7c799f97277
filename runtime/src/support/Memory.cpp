#include "support/Memory.h"

#include "support/Text.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <optional>
#include <ranges>
#include <sys/resource.h>
#include <unistd.h>

namespace approx::runtime {
namespace {

/// One of the kernel's files, or nothing. `fopen` would call `malloc`, which a library avoids.
std::string contentsOf(const std::string &path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return "";
  std::string text;
  char block[4 * kKilobyte];
  for (ssize_t size = 0; (size = read(file, block, sizeof block)) > 0;)
    text.append(block, size);
  close(file);
  return text;
}

/// Columns of /proc/self/statm.
enum Use { kMapped = 0, kResident = 1, kData = 5 };

/// 0 if it is not known.
int64_t bytesInUse(Use use) {
  std::string text = contentsOf("/proc/self/statm");
  char *next = text.data();
  int64_t pages = 0;
  for (int column = 0; column <= use; ++column)
    pages = std::strtoll(next, &next, 10);
  return pages * sysconf(_SC_PAGESIZE);
}

int64_t leftUnder(int resource, Use use) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX)
    return INT64_MAX;
  return static_cast<int64_t>(limit.rlim_cur) - bytesInUse(use);
}

/// The number after the first `label` in the text, if there is one.
std::optional<int64_t> numberAfter(const std::string &text, std::string_view label) {
  const size_t found = text.find(label);
  if (found == std::string::npos)
    return std::nullopt;
  return std::strtoll(&text[found + label.size()], nullptr, 10);
}

/// What one version of control groups calls things.
struct Hierarchy {
  const char *marker; ///< Before the group's name in the memberships.
  const char *folder;
  const char *limit;
  const char *usage;
  std::array<const char *, 2> caches; ///< In memory.stat. The kernel frees these before it kills.
};

constexpr Hierarchy kHierarchies[] = {
    {"0::", "", "memory.max", "memory.current", {"\nactive_file ", "\ninactive_file "}},
    {":memory:",
     "/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"\ntotal_active_file ", "\ntotal_inactive_file "}}};

int64_t leftInGroup(const Hierarchy &names, const std::string &folder) {
  constexpr int64_t kNoLimit = INT64_MAX / 2; // Version 1 writes about 2^63, and version 2 "max".
  const auto numberIn = [&](const char *file) {
    return std::strtoll(contentsOf(folder + file).c_str(), nullptr, 10);
  };
  const int64_t limit = numberIn(names.limit);
  if (limit <= 0 || limit > kNoLimit)
    return INT64_MAX;
  int64_t used = numberIn(names.usage);
  const std::string statistics = contentsOf(folder + "memory.stat");
  for (const char *cache : names.caches)
    used -= numberAfter(statistics, cache).value_or(0);
  return limit - std::clamp<int64_t>(used, 0, limit);
}

int64_t leftOnTheWayUp(const Hierarchy &names, const std::string &root, std::string_view group) {
  int64_t least = INT64_MAX;
  for (;; group = group.substr(0, group.rfind('/'))) {
    least = std::min(least, leftInGroup(names, concat(root, names.folder, group, '/')));
    if (!group.starts_with('/'))
      return least;
  }
}

/// What `measureUsableMemory` last found. Negative before that.
std::atomic<int64_t> lastMeasured = -1;

int64_t residentMemory() {
  if (const int64_t bytes = bytesInUse(kResident))
    return bytes;
  // The peak is a safe stand-in, though it includes what a parent held before exec.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * kKilobyte;
}

} // namespace

int64_t mappedFileBytes(const std::string &mappings) {
  const std::string lines = contentsOf(mappings);
  int64_t bytes = 0;
  for (const auto line : std::views::split(lines, '\n')) {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t inode = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them.
    if (std::sscanf(line.data(), "%" SCNx64 "-%" SCNx64 " r%*s %*s %*s %" SCNu64, &start, &end,
                    &inode) == 3 &&
        inode != 0)
      bytes += static_cast<int64_t>(end - start);
  }
  return bytes;
}

int64_t heldMemory(int64_t countedElsewhere) {
  // This file counts pages one by one. The counters behind statm can lag on many processors.
  const auto anonymous = numberAfter(contentsOf("/proc/self/smaps_rollup"), "Anonymous:");
  if (!anonymous)
    return residentMemory() + 2 * kMegabyte; // Room for code that has yet to be paged in.
  const int64_t files = mappedFileBytes("/proc/self/maps") - countedElsewhere;
  return *anonymous * kKilobyte + std::max<int64_t>(files, 0);
}

int64_t availableMemory(const std::string &root) {
  const auto kilobytes = numberAfter(contentsOf(root + "/proc/meminfo"), "MemAvailable:");
  int64_t least =
      kilobytes ? *kilobytes * kKilobyte : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const std::string memberships = contentsOf(root + "/proc/self/cgroup");
  for (const Hierarchy &names : kHierarchies)
    if (const size_t found = memberships.find(names.marker); found != std::string::npos) {
      const auto rest = std::string_view(memberships).substr(found + std::strlen(names.marker));
      least = std::min(
          least, leftOnTheWayUp(names, root + "/sys/fs/cgroup", rest.substr(0, rest.find('\n'))));
    }
  return least;
}

int64_t measureUsableMemory() {
  const int64_t available =
      std::min({availableMemory(""), leftUnder(RLIMIT_AS, kMapped), leftUnder(RLIMIT_DATA, kData)});
  return lastMeasured = std::max<int64_t>(available / 2, 0);
}

int64_t usableMemory() {
  // With less, an old figure could refuse a small job long after the shortage has passed.
  constexpr int64_t kNoShortage = 4 * kMegabyte;
  const int64_t bytes = lastMeasured;
  return bytes < kNoShortage ? measureUsableMemory() : bytes;
}

} // namespace approx::runtime
