#include "support/Pages.h"

#include "support/Error.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace approx::runtime {

constexpr int64_t kHugePage = 2 * kMegabyte;

void Unmap::operator()(char *data) const { munmap(data, size); }

Pages reservePages(int64_t size, bool huge) {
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

void willFill(char *begin, char *end) {
  const auto roundedDown = [](char *address, int64_t size) {
    return address - reinterpret_cast<intptr_t>(address) % size;
  };
  const auto advise = [&](char *from, char *to, int advice) {
    if (char *first = roundedDown(from, sysconf(_SC_PAGESIZE)); from < to)
      madvise(first, to - first, advice); // An older kernel refuses, and faults as usual.
  };
  char *hugeBegin = std::min(roundedDown(begin + kHugePage - 1, kHugePage), end);
  char *hugeEnd = std::max(roundedDown(end, kHugePage), hugeBegin);
  advise(begin, hugeBegin, MADV_POPULATE_WRITE);
  advise(hugeBegin, hugeEnd, MADV_HUGEPAGE);
  advise(hugeEnd, end, MADV_POPULATE_WRITE);
}

Pages mapFile(int descriptor, int64_t size) {
  void *mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
  return {mapped == MAP_FAILED ? nullptr : static_cast<char *>(mapped), Unmap{size}};
}

} // namespace approx::runtime
