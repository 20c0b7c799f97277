// Scalar arithmetic. Each function is one IEEE operation, rounded to nearest, which no compiler
// may fuse with another. Do not compile with -ftz=true or --use_fast_math.

using i64 = long long;
using u32 = unsigned;
using u64 = unsigned long long;

#define DEVICE __device__ __forceinline__
/// For a loop that is not worth unrolling, which would take most of NVRTC's time.
#define ROLLED_FOR _Pragma("unroll 1") for

namespace ieee {
DEVICE double add(double a, double b) { return __dadd_rn(a, b); }
DEVICE double sub(double a, double b) { return __dsub_rn(a, b); }
DEVICE double mul(double a, double b) { return __dmul_rn(a, b); }
DEVICE double div(double a, double b) { return __ddiv_rn(a, b); }
DEVICE double sqrt(double a) { return __dsqrt_rn(a); }
DEVICE double fma(double a, double b, double c) { return __fma_rn(a, b, c); }
DEVICE double abs(double a) { return fabs(a); }
DEVICE float add(float a, float b) { return __fadd_rn(a, b); }
DEVICE float sub(float a, float b) { return __fsub_rn(a, b); }
DEVICE float mul(float a, float b) { return __fmul_rn(a, b); }
DEVICE float div(float a, float b) { return __fdiv_rn(a, b); }
DEVICE float sqrt(float a) { return __fsqrt_rn(a); }
DEVICE float fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
DEVICE float abs(float a) { return fabsf(a); }
} // namespace ieee

DEVICE double bitcast(u64 bits) { return __longlong_as_double(i64(bits)); }
DEVICE float bitcast(u32 bits) { return __uint_as_float(bits); }
DEVICE u64 bitcast(double number) { return u64(__double_as_longlong(number)); }
DEVICE u32 bitcast(float number) { return __float_as_uint(number); }

// A body's integers are unsigned, so that they wrap around.
DEVICE i64 withSign(u64 bits) { return i64(bits); }
DEVICE int withSign(u32 bits) { return int(bits); }
DEVICE int withSign(bool bit) { return -int(bit); }

template <class T>
DEVICE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
DEVICE T greater(T a, T b) {
  return b > a ? b : a;
}

template <class T>
DEVICE const T *inGlobalMemory(const T *pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

DEVICE i64 alignUp(i64 bytes) { return (bytes + 63) & -64; }
