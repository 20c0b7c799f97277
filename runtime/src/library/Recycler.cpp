// The `operator new` of emitted libraries, which the program around them never sees. Each thread
// keeps the blocks that it frees, so a call like an earlier one does not reach the C library's
// heap.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <malloc.h>
#include <new>

namespace {

/// Blocks have 2^size bytes. Larger ones are not kept.
constexpr int kSmallest = 5;
constexpr int kLargest = 23;

/// A thread keeps this many bytes in blocks of each size, or `kSpares` blocks if that is more.
constexpr size_t kBytesKept = size_t{1} << 18;

/// Blocks are fetched several at a time, since a later query may take a longer way, as one does
/// that is run again in float64. They take no memory until they are used.
constexpr size_t kSpares = 4;

/// Every call needs the sizes up to this one, but how many depends on its answers.
constexpr int kLargestCommon = 10;
constexpr size_t kCommonSpares = 32;

struct Block {
  Block *next;
};

class Shelves {
public:
  void *take(int size) {
    if (!isStocked)
      stock();
    if (!shelves[size].first)
      fetch(size, kSpares);
    Shelf &shelf = shelves[size];
    Block *block = shelf.first;
    if (block)
      shelf = {block->next, shelf.count - 1};
    return block;
  }

  void keep(void *memory, int size) {
    Shelf &shelf = shelves[size];
    if (!isStocked || isClosed || shelf.count >= std::max(2 * kSpares, kBytesKept >> size))
      std::free(memory);
    else
      shelf = {new (memory) Block{shelf.first}, shelf.count + 1};
  }

  /// The thread has ended, but other destructors may still allocate.
  bool isClosed = false;

private:
  struct Shelf {
    Block *first;
    size_t count;
  };

  struct Closer {
    Shelves &owner;

    ~Closer() {
      for (int size = kSmallest; size <= kLargest; ++size)
        while (owner.shelves[size].first)
          std::free(owner.take(size));
      owner.isClosed = true;
    }
  };

  void stock() {
    isStocked = true;
    static thread_local const Closer closer{*this};
    for (int size = kSmallest; size <= kLargestCommon; ++size)
      fetch(size, kCommonSpares);
  }

  void fetch(int size, size_t count) {
    for (size_t i = 0; i < count; ++i)
      if (void *memory = std::malloc(size_t{1} << size))
        keep(memory, size);
  }

  std::array<Shelf, kLargest + 1> shelves{};
  bool isStocked = false;
};

constinit thread_local Shelves shelves;

} // namespace

void *operator new(size_t bytes) {
  const int size = std::max<int>(kSmallest, std::bit_width(bytes - (bytes > 0)));
  void *memory = size > kLargest || shelves.isClosed ? std::malloc(std::max<size_t>(bytes, 1))
                                                     : shelves.take(size);
  if (!memory)
    throw std::bad_alloc();
  return memory;
}

void operator delete(void *memory) noexcept {
  // Every block came from malloc, so any thread may keep or free it.
  const int size = memory ? std::bit_width(malloc_usable_size(memory)) - 1 : 0;
  if (size < kSmallest || size > kLargest)
    std::free(memory);
  else
    shelves.keep(memory, size);
}

void operator delete(void *memory, size_t /*bytes*/) noexcept { operator delete(memory); }
