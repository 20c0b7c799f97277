// Inside the runtime a failure is an exception. The C API turns it into a status.
#pragma once

#include "approx/approx.h"
#include "support/Text.h"

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace approx::runtime {

struct Error : std::runtime_error {
  Error(approx_status status, const std::string &message)
      : std::runtime_error(message), status(status) {}
  approx_status status;
};

template <typename... Parts>
Error badInput(const Parts &...parts) {
  return {APPROX_BAD_INPUT, concat(parts...)};
}

template <typename... Parts>
Error machineFailure(const Parts &...parts) {
  return {APPROX_MACHINE_FAILURE, concat(parts...)};
}

inline Error brokenModule(std::string_view what) {
  return {APPROX_INTERNAL_ERROR, concat("the compiled module ", what, ". This is a bug in Approx")};
}

/// It names a little more than is needed, since the next run's stack and heap may hold more pages.
inline Error outOfMemory(int64_t limit, int64_t needed, std::string_view purpose) {
  constexpr int64_t kJitter = 256 * kKilobyte;
  return machineFailure("the memory limit of ", spellBytes(limit), " is too small: ", purpose,
                        " needs at least ", spellBytes(needed + kJitter));
}

/// Why the last system call failed.
inline std::string systemReason() { return std::generic_category().message(errno); }

} // namespace approx::runtime
