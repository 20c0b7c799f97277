#include "Support/Memory.h"

#include "Support/Text.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <ranges>
#include <sys/resource.h>
#include <unistd.h>

namespace approx::runtime {
namespace {

/// One of the kernel's files, or nothing.
std::string contentsOf(const std::string &path) {
  FILE *file = std::fopen(path.c_str(), "re");
  if (!file)
    return "";
  std::string text;
  char block[4 * kKilobyte];
  while (!std::feof(file) && !std::ferror(file))
    text.append(block, std::fread(block, 1, sizeof block, file));
  std::fclose(file);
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
  // These caps count pages that are only reserved, so half is kept for stacks and the heap.
  return (static_cast<int64_t>(limit.rlim_cur) - bytesInUse(use)) / 2;
}

int64_t leastOnTheWayUp(const std::string &root, std::string_view group, const char *file) {
  int64_t least = INT64_MAX;
  for (;; group = group.substr(0, group.rfind('/'))) {
    const std::string text = contentsOf(concat(root, group, '/', file));
    if (const int64_t limit = std::strtoll(text.c_str(), nullptr, 10); limit > 0) // Or "max".
      least = std::min(least, limit);
    if (!group.starts_with('/'))
      return least;
  }
}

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
  const std::string totals = contentsOf("/proc/self/smaps_rollup");
  constexpr std::string_view kLabel = "Anonymous:";
  const size_t found = totals.find(kLabel);
  if (found == std::string::npos)
    return residentMemory() + 2 * kMegabyte; // Room for code that has yet to be paged in.
  const int64_t files = mappedFileBytes("/proc/self/maps") - countedElsewhere;
  return std::strtoll(&totals[found + kLabel.size()], nullptr, 10) * kKilobyte +
         std::max<int64_t>(files, 0);
}

int64_t controlGroupLimit(const std::string &memberships, const std::string &mountPoint) {
  const std::string lines = contentsOf(memberships);
  const auto limitOf = [&](std::string_view marker, const char *folder, const char *file) {
    const size_t found = lines.find(marker);
    if (found == std::string::npos)
      return INT64_MAX;
    const std::string_view rest = std::string_view(lines).substr(found + marker.size());
    return leastOnTheWayUp(mountPoint + folder, rest.substr(0, rest.find('\n')), file);
  };
  return std::min(limitOf("0::", "", "memory.max"),                         // Version 2.
                  limitOf(":memory:", "/memory", "memory.limit_in_bytes")); // Version 1.
}

int64_t usableMemory() {
  static const int64_t bytes = [] {
    // The kernel kills a group that passes its limit, and charges it for page tables too.
    const int64_t group =
        controlGroupLimit("/proc/self/cgroup", "/sys/fs/cgroup") / 8 * 7 - residentMemory();
    const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return std::max<int64_t>(0, std::min({machine, group, leftUnder(RLIMIT_AS, kMapped),
                                          leftUnder(RLIMIT_DATA, kData)}));
  }();
  return bytes;
}

} // namespace approx::runtime
