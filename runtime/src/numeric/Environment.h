#pragma once

#include <cfenv>

namespace approx::runtime {

/// While it lives, this thread rounds to nearest and keeps subnormals, as directed rounding needs.
class DefaultEnvironment {
public:
  DefaultEnvironment() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultEnvironment() { std::fesetenv(&callers); }

private:
  std::fenv_t callers{};
};

} // namespace approx::runtime
