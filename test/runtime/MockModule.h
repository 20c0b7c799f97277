// A module written by hand, whose answers follow from a formula.
//
// It has inputs (a, b) and outputs (a, b, -a). Its segment program leaves undecided every point at
// which a margin is within a radius of zero, as compiled code does.
#pragma once

#include "approx/module.h"

#include <functional>
#include <span>
#include <string_view>

namespace approx::mock {

constexpr approx_field reals(const char *name, int64_t size = 1) {
  return {name, APPROX_REAL, size, 0};
}
constexpr approx_field rowsOf(const char *name, int64_t size) {
  return {name, APPROX_REAL, size, 1};
}
constexpr approx_field integer(const char *name) { return {name, APPROX_INTEGER, 1, 0}; }

constexpr approx_signature signatureOf(std::span<const approx_field> arguments,
                                       std::span<const approx_field> results = {}) {
  return {arguments.data(), std::ssize(arguments), results.data(), std::ssize(results)};
}

/// One query's arguments and results, by name.
struct Fields {
  /// With all its rows. It is empty if the program lacks the field.
  std::span<double> operator[](std::string_view name) const;
  int64_t integer(std::string_view name) const;

  const approx_signature &signature;
  const approx_call &call;
  int64_t query;
};

struct Behaviour {
  double fixedRadius = 1e-12;
  double radiusPerLength = 0; ///< Times the length of the stretch.
  double bytesPerLength = 0;  ///< Workspace that a stretch needs, and touches.
  int64_t fixedBytes = 0;
  int64_t idleToggles = 0; ///< Pairs that cancel, to fill the list of events.
  /// Called before each stretch. Returning false reports APPROX_STOPPED.
  std::function<bool(const approx_call &, double begin, double end)> beforeRun;
  /// May tamper with what the run wrote.
  std::function<void(approx_event *events, approx_outcome &)> afterRun;
};

struct Module {
  Module();
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;

  Behaviour behaviour;
  approx_program programs[2];
  approx_module module;
};

/// Waits until the call is stopped, as a run that takes for ever would.
bool waitForStop(const approx_call &call);

} // namespace approx::mock
