// Blocks run one after another, and a block's threads from one barrier to the next. So it is enough
// to remember, for each word and kind of access, when the first and the last of this launch came.
#include "Simulator.h"

#include <array>
#include <map>
#include <sys/mman.h>

namespace approx::simulator::races {
namespace {

constexpr size_t kWord = 4;
constexpr unsigned kSeveral = ~0U;

/// Times count barriers, and the starts of blocks.
struct History {
  unsigned first, last;
  unsigned thread; ///< At the last time.
};

using Word = std::array<History, 3>; ///< By `Access`.

struct Range {
  size_t bytes;
  bool isShared;
  Word *words; ///< Pages that are never touched take no memory.

  size_t shadowBytes() const { return (bytes / kWord + 1) * sizeof(Word); }
};

std::map<const char *, Range, std::greater<>> ranges;
unsigned now = 0;
unsigned launchBegan = 0;
unsigned blockBegan = 0;

void check(const History &other, unsigned thread, bool isShared) {
  if (other.last == now && other.thread != thread)
    fail("a race between two threads of a block");
  if (!isShared && other.first >= launchBegan && other.first < blockBegan)
    fail("a race between two blocks");
}

} // namespace

void watch(const char *begin, size_t bytes, bool isShared) {
  static const bool isOn = setting("RACES", 0) != 0;
  if (!isOn || ranges.contains(begin))
    return;
  Range range{bytes, isShared, nullptr};
  range.words = static_cast<Word *>(mmap(nullptr, range.shadowBytes(), PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ranges.emplace(begin, range);
}

void forget(const char *begin) {
  if (const auto range = ranges.extract(begin))
    munmap(range.mapped().words, range.mapped().shadowBytes());
}

void beginLaunch() { launchBegan = ++now; }
void beginBlock() { blockBegan = ++now; }
void passBarrier() { ++now; }

void access(unsigned thread, const void *address, unsigned long bytes, Access kind) {
  const auto *byte = static_cast<const char *>(address);
  const auto found = ranges.lower_bound(byte);
  if (found == ranges.end() || byte + bytes > found->first + found->second.bytes)
    return;
  const Range &range = found->second;
  const size_t offset = byte - found->first;
  for (size_t at = offset / kWord; at * kWord < offset + bytes; ++at) {
    Word &word = range.words[at];
    for (const Access other : {Access::Read, Access::Write, Access::Atomic})
      if (other != kind || kind == Access::Write)
        check(word[static_cast<size_t>(other)], thread, range.isShared);
    History &own = word[static_cast<size_t>(kind)];
    own = {own.first >= launchBegan ? own.first : now, now,
           own.last == now && own.thread != thread ? kSeveral : thread};
  }
}

} // namespace approx::simulator::races
