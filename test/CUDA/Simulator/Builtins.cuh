// CUDA's keywords and built-in functions, for the host's compiler. Threads take turns and switch
// only where they wait, so a plain update is atomic.
#include "Machine.h"

static const approx::simulator::Machine *machine;

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static __attribute__((section("shared")))

// Shared memory has a section to itself, which the simulator fills with rubbish.
__attribute__((used, section("shared"))) static char sharedIsNeverEmpty;
extern "C" char __start_shared[], __stop_shared[];
extern "C" __global__ const approx::simulator::Exports approxSimulated{&machine, __start_shared,
                                                                       __stop_shared};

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

inline bool __any_sync(unsigned mask, bool vote) {
  const unsigned long long *votes = machine->exchange(mask, vote);
  for (int lane = 0; lane < 32; ++lane)
    vote |= (mask >> lane & 1) && votes[lane];
  return vote;
}

template <class T>
T exchanged(T *place, T value) {
  const T old = *place;
  *place = value;
  return old;
}

template <class T>
T atomicAdd(T *place, T value) {
  return exchanged(place, *place + value);
}

template <class T>
T atomicOr(T *place, T value) {
  return exchanged(place, *place | value);
}

template <class T>
T atomicMax(T *place, T value) {
  return exchanged(place, *place < value ? value : *place);
}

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
#define __fma_rn __builtin_fma
#define __fmaf_rn __builtin_fmaf
#define __double2float_rn(a) float(a)
#define __longlong_as_double(a) __builtin_bit_cast(double, a)
#define __double_as_longlong(a) __builtin_bit_cast(long long, a)
#define __uint_as_float(a) __builtin_bit_cast(float, a)
#define __float_as_uint(a) __builtin_bit_cast(unsigned, a)
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define floor __builtin_floor
#define ceil __builtin_ceil
#define trunc __builtin_trunc
#define rint __builtin_rint
#define copysign __builtin_copysign
