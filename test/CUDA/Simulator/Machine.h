// What compiled kernels and the simulator's scheduler share. Kernels are compiled often, so this
// includes nothing.
#pragma once

namespace approx::simulator {

struct Index {
  unsigned x, y, z;
};

/// A volatile access counts as atomic.
enum class Access { Read, Write, Atomic };

/// The running thread's view of the machine. Only one thread runs at a time.
struct Machine {
  Index thread, block, blockSize, gridSize;

  /// Waits for the whole block. Returns whether any thread's `vote` was true.
  bool (*barrier)(bool vote, int line);
  /// Waits for the warp's lanes in `mask`. Returns what each lane offered.
  const unsigned long long *(*exchange)(unsigned mask, unsigned long long offer);
  void (*fail)(const char *reason);
  void (*access)(const void *address, unsigned long bytes, Access kind);
};

/// What a compiled module exports as `approxSimulated`.
struct Exports {
  const Machine **machine;
  char *sharedBegin, *sharedEnd;
  /// Multiply-adds so far whose first factor was zero, and the others. They are counted if
  /// APPROX_SIMULATOR_COUNTS is 1.
  long long *multiplyAdds;
};

} // namespace approx::simulator
