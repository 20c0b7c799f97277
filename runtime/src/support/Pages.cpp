#include "support/Pages.h"

#include "support/Error.h"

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
  char *first = begin - reinterpret_cast<intptr_t>(begin) % sysconf(_SC_PAGESIZE);
  if (end - first >= kHugePage)
    madvise(first, end - first, MADV_HUGEPAGE);
  madvise(first, end - first, MADV_POPULATE_WRITE); // Older kernels refuse, and fault as usual.
}

Pages mapFile(int descriptor, int64_t size) {
  void *mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
  return {mapped == MAP_FAILED ? nullptr : static_cast<char *>(mapped), Unmap{size}};
}

} // namespace approx::runtime
