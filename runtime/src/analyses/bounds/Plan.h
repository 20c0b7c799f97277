// Turns the effort that a caller asked for into a method, and the programs that it may run.
#pragma once

#include "exec/Device.h"

namespace approx::runtime {

/// A program's `work` leaves out its rows, of which about this many reach each neuron.
constexpr double kTypicalRows = 200;

/// "none" for APPROX_METHOD_AUTO, which never runs as itself.
const char *methodName(int32_t method);

/// Forms are dense, so with many outputs a run takes fewer than are allowed.
int64_t formsThatFit(int64_t outputs);

/// CROWN or the forward method, for a region in which so many inputs vary.
approx_method cheapestMethod(const approx_module &module, int64_t perturbed);

struct Plan {
  /// `forms` is the most that a query will have. Throws if a program was not compiled.
  Plan(const approx_verifier &verifier, const approx_effort &asked, const approx_options &options,
       const approx_region &region, int64_t queries, int64_t forms);

  const approx_program &program(approx_method run, approx_precision in) const;

  /// Call it if the queries are a label's margins.
  void expectMargins();

  /// The program that bounds all of a label's margins in one run. Null if there is none, or if so
  /// few forms are cheaper.
  const approx_program *marginsProgram(approx_method run, int64_t forms) const;

  /// All but the driver's own bytes and programs.
  Needs needs() const;

  const approx_verifier &verifier;
  const int64_t queries;
  const int64_t formsPerRun; ///< 0 if queries are about the outputs.
  approx_method method;      ///< Never APPROX_METHOD_AUTO.
  approx_precision precision;
  bool alsoIbp;             ///< Whether the answer is cut to IBP's.
  std::vector<int> steps;   ///< Of each run of alpha-CROWN.
  bool keepsSlopes = false; ///< Whether queries get them, from the methods that have them.
  bool hasManyMargins = false;
};

} // namespace approx::runtime
