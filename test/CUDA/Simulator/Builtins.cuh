// CUDA's keywords and built-in functions, for the host's compiler. Threads take turns and switch
// only where they wait, so a plain update is atomic.
#include "Machine.h"

static const approx::simulator::Machine *machine;

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __grid_constant__
#define __shared__ static __attribute__((section("shared")))

// Shared memory has a section to itself, which the simulator fills with rubbish.
__attribute__((used, section("shared"))) static char sharedIsNeverEmpty;
extern "C" char __start_shared[], __stop_shared[];
static long long multiplyAdds[2];
extern "C" __global__ const approx::simulator::Exports approxSimulated{&machine, __start_shared,
                                                                       __stop_shared, multiplyAdds};

#define UNWATCHED __attribute__((disable_sanitizer_instrumentation))

// To find races, the compiler's thread sanitizer reports each access, but to the simulator.
#if __has_feature(thread_sanitizer)
#define REPORT(name, bytes, kind)                                                                  \
  extern "C" UNWATCHED void __tsan_##name(const void *address) {                                   \
    machine->access(address, bytes, approx::simulator::Access::kind);                              \
  }
#define REPORT_ALL(bytes)                                                                          \
  REPORT(read##bytes, bytes, Read)                                                                 \
  REPORT(write##bytes, bytes, Write)                                                               \
  REPORT(unaligned_read##bytes, bytes, Read)                                                       \
  REPORT(unaligned_write##bytes, bytes, Write)                                                     \
  REPORT(volatile_read##bytes, bytes, Atomic) REPORT(volatile_write##bytes, bytes, Atomic)
REPORT_ALL(1)
REPORT_ALL(2)
REPORT_ALL(4)
REPORT_ALL(8)
REPORT_ALL(16)

extern "C" UNWATCHED void *__tsan_memmove(void *to, const void *from, unsigned long bytes) {
  machine->access(from, bytes, approx::simulator::Access::Read);
  machine->access(to, bytes, approx::simulator::Access::Write);
  return __builtin_memmove(to, from, bytes);
}
extern "C" UNWATCHED void *__tsan_memcpy(void *to, const void *from, unsigned long bytes) {
  return __tsan_memmove(to, from, bytes);
}
extern "C" UNWATCHED void *__tsan_memset(void *to, int byte, unsigned long bytes) {
  machine->access(to, bytes, approx::simulator::Access::Write);
  return __builtin_memset(to, byte, bytes);
}
extern "C" UNWATCHED void __tsan_init() {}
extern "C" UNWATCHED void __ubsan_handle_type_mismatch_v1_abort() {
  machine->fail("a misaligned access");
}
#endif

#define threadIdx machine->thread
#define blockIdx machine->block
#define blockDim machine->blockSize
#define gridDim machine->gridSize
#define __syncthreads() machine->barrier(false, __LINE__)
#define __syncthreads_or(vote) machine->barrier(vote, __LINE__)

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  if (lane < 0 || lane > 31 || !(mask >> lane & 1))
    machine->fail("a shuffle reads a lane that takes no part");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  __builtin_memcpy(&value, machine->exchange(mask, bits) + lane, sizeof value);
  return value;
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  const unsigned long long *votes = machine->exchange(mask, vote);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane)
    ballot |= unsigned(votes[lane] != 0) << lane;
  return ballot & mask;
}

inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }

template <class T, class Update>
T updated(volatile T *place, Update update) {
  const T old = *place;
  *place = update(old);
  return old;
}

template <class T>
T atomicAdd(T *place, T value) {
  return updated(place, [=](T old) { return old + value; });
}

template <class T>
T atomicOr(T *place, T value) {
  return updated(place, [=](T old) { return old | value; });
}

template <class T>
T atomicMax(T *place, T value) {
  return updated(place, [=](T old) { return old < value ? value : old; });
}

#ifdef COUNTS
#define COUNTED(a) (++multiplyAdds[(a) != 0], (a))
#else
#define COUNTED(a) (a)
#endif

#define __dadd_rn(a, b) (double(a) + double(b))
#define __dsub_rn(a, b) (double(a) - double(b))
#define __dmul_rn(a, b) (double(a) * double(b))
#define __ddiv_rn(a, b) (double(a) / double(b))
#define __fadd_rn(a, b) (float(a) + float(b))
#define __fsub_rn(a, b) (float(a) - float(b))
#define __fmul_rn(a, b) (float(a) * float(b))
#define __fdiv_rn(a, b) (float(a) / float(b))
#define __dsqrt_rn __builtin_sqrt
#define __fsqrt_rn __builtin_sqrtf
#define __fma_rn(a, b, c) __builtin_fma(COUNTED(a), b, c)
#define __fmaf_rn(a, b, c) __builtin_fmaf(COUNTED(a), b, c)
#define __double2float_rn(a) float(a)
#define __longlong_as_double(a) __builtin_bit_cast(double, a)
#define __double_as_longlong(a) __builtin_bit_cast(long long, a)
#define __uint_as_float(a) __builtin_bit_cast(float, a)
#define __float_as_uint(a) __builtin_bit_cast(unsigned, a)
#define __isGlobal(pointer) true
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define floor __builtin_floor
#define ceil __builtin_ceil
#define trunc __builtin_trunc
#define rint __builtin_rint
#define copysign __builtin_copysign
