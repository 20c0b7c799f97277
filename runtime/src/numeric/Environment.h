// Freestanding code shares this.
#pragma once

#if __STDC_HOSTED__
#include <cfenv>
#else
#include <cstdint>
#endif

namespace approx::runtime {

/// While it lives, this thread rounds to nearest and keeps subnormals, as directed rounding needs.
/// The compiler may move arithmetic across its ends, but not a call or a store.
class DefaultEnvironment {
public:
#if __STDC_HOSTED__
  DefaultEnvironment() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultEnvironment() { std::fesetenv(&callers); }

private:
  std::fenv_t callers{};
#elif defined(__x86_64__)
  DefaultEnvironment() {
    constexpr uint32_t kNoTraps = 0x1F80;
    asm volatile("stmxcsr %0; ldmxcsr %1" : "=m"(callers) : "m"(kNoTraps) : "memory");
  }
  ~DefaultEnvironment() { asm volatile("ldmxcsr %0" : : "m"(callers) : "memory"); }

private:
  uint32_t callers;
#elif defined(__aarch64__)
  DefaultEnvironment() {
    asm volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr"
                 : "=r"(control), "=r"(flags)
                 :
                 : "memory");
  }
  ~DefaultEnvironment() {
    asm volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(control), "r"(flags) : "memory");
  }

private:
  uint64_t control, flags;
#elif defined(__arm__)
  DefaultEnvironment() {
    asm volatile("vmrs %0, fpscr; vmsr fpscr, %1" : "=&r"(callers) : "r"(0) : "memory");
  }
  ~DefaultEnvironment() { asm volatile("vmsr fpscr, %0" : : "r"(callers) : "memory"); }

private:
  uint32_t callers;
#else
#error "The compiler has no target for this architecture."
#endif
};

} // namespace approx::runtime
