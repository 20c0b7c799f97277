// The functions that LLVM's code generator may call. approx-opt makes them local to the library, so
// they cannot clash with the program's own.
#include <stddef.h>
#include <stdint.h>

extern "C" {

void *memmove(void *to, const void *from, size_t size) {
  const bool isForward = reinterpret_cast<uintptr_t>(to) < reinterpret_cast<uintptr_t>(from);
  for (size_t done = 0; done < size; ++done) {
    const size_t at = isForward ? done : size - 1 - done;
    static_cast<char *>(to)[at] = static_cast<const char *>(from)[at];
  }
  return to;
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }

void *memset(void *to, int byte, size_t size) {
  for (size_t at = 0; at < size; ++at)
    static_cast<char *>(to)[at] = static_cast<char>(byte);
  return to;
}

// The Cortex-M7 converts only integers of 32 bits. Arm's helpers take doubles in integer registers.
#ifdef __arm__
__attribute__((pcs("aapcs"))) double __aeabi_l2d(int64_t whole) {
  // Both terms are exact, so it rounds once.
  return static_cast<int32_t>(whole >> 32) * 0x1p32 + static_cast<uint32_t>(whole);
}

__attribute__((pcs("aapcs"))) int64_t __aeabi_d2lz(double value) {
  const double size = __builtin_fabs(value);
  if (!(size < 0x1p63))
    return INT64_MIN;
  const auto high = static_cast<uint32_t>(size * 0x1p-32);
  const int64_t whole = int64_t{high} << 32 | static_cast<uint32_t>(size - high * 0x1p32);
  return value < 0 ? -whole : whole;
}
#endif
}
