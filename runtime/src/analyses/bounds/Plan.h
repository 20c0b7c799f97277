// Turns the effort that a caller asked for into a method, and the programs that it may run.
#pragma once

#include "exec/Device.h"
#include "exec/Methods.h"
#include "exec/Programs.h"

namespace approx::runtime {

/// Whether `approx-opt --methods` dropped a program that the method needs.
bool isLeftOut(const approx_verifier &verifier, approx_method method);

/// Throws if so.
void checkCompiled(const approx_verifier &verifier, approx_method method);

struct Plan {
  /// `forms` is the most that a query will have.
  Plan(const approx_verifier &verifier, const approx_effort &asked, const approx_options &options,
       const approx_region &region, int64_t queries, int64_t forms);

  ProgramId programId(approx_method run) const {
    return run == APPROX_METHOD_IBP && formsPerRun == 0 ? ProgramId::Ibp : kMethods[run].program;
  }

  /// Throws if it was not compiled.
  Program program(approx_method run, approx_precision in) const {
    return programOf(verifier, programId(run), in);
  }

  /// Call it if the queries are a label's margins.
  void expectMargins();

  /// The program that bounds all of a label's margins in one run. There is none if so few forms are
  /// cheaper.
  Program marginsProgram(approx_method run, int64_t forms) const;

  /// All but the analysis's own bytes and programs.
  Needs needs() const;

  /// Adds a method's programs, in the precisions that may run.
  void addTo(Needs &needs, approx_method run) const;

  const approx_verifier &verifier;
  const int64_t queries;
  const int64_t formsPerRun; ///< 0 if queries are about the outputs.
  approx_method method;      ///< Never APPROX_METHOD_AUTO.
  approx_precision precision;
  bool alsoIbp;             ///< Whether the answer is cut to IBP's.
  std::vector<int> steps;   ///< Of each run of alpha-CROWN.
  bool keepsSlopes = false; ///< Whether queries get them, from the methods that have them.
  /// Whether every query gets IBP first, and CROWN-IBP and `method` as far as the timeout allows.
  bool isPaced = false;
  bool hasManyMargins = false;
};

} // namespace approx::runtime
