// Memory that comes straight from the kernel.
#pragma once

#include <cstdint>
#include <memory>

namespace approx::runtime {

struct Unmap {
  int64_t size = 0;
  void operator()(char *data) const;
};

using Pages = std::unique_ptr<char, Unmap>;

inline int64_t sizeOf(const Pages &pages) { return pages ? pages.get_deleter().size : 0; }

/// Takes up memory only where it is touched. A huge page saves hundreds of page faults, but costs
/// more than that to clear if little of it is used.
Pages reservePages(int64_t size, bool huge);

/// Says that all of this part of some reserved pages is about to be written. That spares a fault
/// for each page, and takes huge ones where they fit inside it.
void willFill(char *begin, char *end);

/// Null if the file cannot be mapped, as a pipe cannot.
Pages mapFile(int descriptor, int64_t size);

} // namespace approx::runtime
