// The mock network, y = (a, b, -a), with the programs that `bounds`, `radius` and `verify` run.
//
// Each program gives the exact range, and then widens it as its behaviour says.
#pragma once

#include "MockModule.h"

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace approx::mock {

/// One query to a bounds program. A test's hook may change the last four fields.
struct Run {
  std::string program;
  std::array<double, 2> center;
  std::array<double, 2> radii;
  std::map<std::string, int64_t> integers; ///< Those of the program's arguments.
  const approx_call *call;
  double looseness = 1; ///< Multiplies the radius.
  double rounding = 0;  ///< Is added to it. It may be NaN.
  double steepness = 1; ///< Multiplies the slopes.
  int64_t progress = APPROX_FINISHED;

  /// It is 0 if the program lacks it.
  int64_t option(const std::string &name) const {
    return integers.contains(name) ? integers.at(name) : 0;
  }
  double radius() const { return radii[0]; }
};

struct BoundsModule {
  BoundsModule();

  std::function<void(Run &)> hook;
  std::mutex mutex;
  std::vector<Run> runs; ///< As the hook left them.
  Module base;
  std::vector<approx_program> programs;
  approx_module module;
};

} // namespace approx::mock
