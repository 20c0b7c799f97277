#pragma once

#include <chrono>

namespace approx::runtime {

/// It starts when it is made.
class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point began = Clock::now();
};

} // namespace approx::runtime
