// Keeps reading within a memory limit, and refuses a huge file before any of it is read.
#pragma once

#include "Support/Error.h"

namespace approx::runtime {

class Allowance {
public:
  Allowance(int64_t limit, int64_t held) : limit(limit), held(held) {}

  /// Call it before allocating.
  void spend(int64_t bytes) {
    if (bytes > limit - held)
      throw outOfMemory(limit, held + bytes, "reading it");
    held += bytes;
  }

  int64_t spent() const { return held; }

private:
  int64_t limit;
  int64_t held;
};

} // namespace approx::runtime
