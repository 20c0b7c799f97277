#include "Support/Pages.h"

#include "Support/Error.h"

#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace approx::runtime {

void Unmap::operator()(char *data) const { munmap(data, size); }

Pages reservePages(int64_t size, bool huge) {
  constexpr int64_t kHugePage = 2 * kMegabyte;
  void *mapped = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    throw machineFailure("cannot reserve ", spellBytes(size), " of memory: ", systemReason(),
                         ". Set a lower memory limit or use fewer threads");
  // Keep the part that starts on a huge page's boundary.
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t skipped = -reinterpret_cast<intptr_t>(mapped) & (kHugePage - 1);
  char *data = static_cast<char *>(mapped) + skipped;
  if (skipped > 0)
    munmap(mapped, skipped);
  munmap(data + (size + page - 1) / page * page, kHugePage - skipped);
  if (huge)
    madvise(data, size, MADV_HUGEPAGE);
  return {data, Unmap{size}};
}

Pages mapFile(int descriptor, int64_t size) {
  void *mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
  return {mapped == MAP_FAILED ? nullptr : static_cast<char *>(mapped), Unmap{size}};
}

int64_t physicalMemory() {
  static const int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

int64_t residentMemory() {
  if (FILE *file = std::fopen("/proc/self/statm", "re")) {
    char line[128] = {};
    const bool read = std::fgets(line, sizeof line, file) != nullptr;
    std::fclose(file);
    char *second = nullptr;
    if (read && std::strtoll(line, &second, 10) > 0)
      return std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE);
  }
  // The peak is a safe stand-in, though it includes what a parent held before exec.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * kKilobyte;
}

} // namespace approx::runtime
