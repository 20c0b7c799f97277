// The `verify` subcommand: whether any input satisfies a VNN-LIB property.
#include "Outputs.h"
#include "Printing.h"

#include <cstdio>
#include <utility>

namespace approx::verifier {
namespace {

constexpr const char *kEmptyRegion =
    "The input region is empty, so this says nothing about the network. Check that no input's "
    "ends are swapped, and that the constraints on inputs agree";

const char *assignmentOf(const approx_verify_result &result) {
  return result.assignment ? result.assignment : "";
}

std::span<const approx_variable> variablesOf(const approx_verify_result &result) {
  return {result.variables, static_cast<size_t>(result.variable_count)};
}

void printJson(Session &session, const approx_verify_result &result) {
  Writer &out = session.out;
  beginRecord(out, result.common);
  out.write(R"(,"verdict":")", kVerdictNames[result.verdict], '"');
  out.write(",\"real_witness\":", result.real_witness ? "true" : "false");
  if (result.witness) {
    writeWitness(session, result.witness);
    out.write(",\"output\":");
    writeJsonList(out, std::span(result.output, session.module.output_size));
  }
  if (result.variable_count > 0) {
    const char *separator = ",\"variables\":{";
    for (const auto &[name, values, size] : variablesOf(result)) {
      out.write(std::exchange(separator, ","), quoteJson(name), ':');
      writeJsonList(out, std::span(values, size));
    }
    out.write('}');
  }
  out.write(",\"empty_region\":", result.empty_region ? "true" : "false");
  out.write(",\"cases\":", result.cases);
  writeSearch(out, result.common, result.search);
  out.write(",\"seconds\":", decimal(session.seconds(), 4, Rounding::Nearest));
  out.write(",\"property_sha256\":", quoteJson(result.property_sha256));
  writeProvenance(session);
  endRecord(out, result.common);
}

void printValues(Writer &out, std::string_view title, const double *values, int64_t count) {
  constexpr int64_t kMostShown = 12;
  out.write(title);
  for (int64_t i = 0; i < std::min(count, kMostShown); ++i)
    out.write(' ', decimal(values[i], 9, Rounding::Nearest, true));
  if (count > kMostShown)
    out.write(" ... (--result FILE writes all ", count, ')');
  out.write('\n');
}

const char *whyUndecided(approx_ending ending) {
  switch (ending) {
  case APPROX_ENDING_TIMEOUT:
    return "the time ran out. Give a longer --timeout";
  case APPROX_ENDING_CANCELLED:
    return "it was interrupted";
  case APPROX_ENDING_MEMORY:
    return "a bound did not fit in memory. Give more --memory";
  default:
    return "no witness was found, and splitting further would not give a proof";
  }
}

void printForPeople(Session &session, const approx_verify_result &result) {
  Writer &out = session.out;
  out.write(kVerdictNames[result.verdict], '\n');
  if (result.verdict == APPROX_VERDICT_SAT) {
    out.write("Proved: this input satisfies the assertions, so it is a counterexample.\n");
    for (const auto &[name, values, size] : variablesOf(result))
      printValues(out, concat(name, ':'), values, size);
    if (result.variable_count == 0) {
      printValues(out, "input: ", result.witness, session.module.input_size);
      printValues(out, "output:", result.output, session.module.output_size);
    }
  } else if (result.verdict == APPROX_VERDICT_UNSAT) {
    out.write("Proved: no real input satisfies the assertions.\n");
    if (result.empty_region)
      out.write(kEmptyRegion, ".\n");
  } else if (result.real_witness) {
    out.write("Proved: some real input satisfies the assertions. No input of the model's type was "
              "found that does.\n");
  } else {
    out.write("Nothing is proved: ", whyUndecided(result.common.ending), ".\n", "So far ",
              decimal(100 * result.proved_share, 3, Rounding::Down, true),
              "% of the region has no counterexample, and ",
              counted(result.open_boxes, "box is", "boxes are"), " open.\n",
              "The search: ", describeSearch(result.search), ".\n");
  }
  out.write(counted(result.cases, "case", "cases"), ", ", counted(result.boxes, "box", "boxes"),
            ", ", decimal(session.seconds(), 3, Rounding::Nearest), " s (", result.common.method,
            " on ", result.common.device, ")\n");
  if (result.verdict == APPROX_VERDICT_SAT || result.verdict == APPROX_VERDICT_UNSAT)
    session.noteArithmetic(result.verdict == APPROX_VERDICT_UNSAT &&
                           result.least_room < kThinMargin);
}

void printStandard(Session &session, const approx_verify_result &result) {
  session.out.write(result.verdict == APPROX_VERDICT_TIMEOUT ? "timed-out"
                                                             : kVerdictNames[result.verdict],
                    '\n', assignmentOf(result));
  if (result.empty_region)
    std::fprintf(stderr, "warning: %s\n", kEmptyRegion);
}

ExitStatus runVerify(Session &session) {
  const Arguments &arguments = session.arguments;
  approx_verify_request request{};
  request.path = arguments.text("PROPERTY").c_str();
  request.no_attack = arguments.has("--no-attack");
  const bool isStandard = arguments.has("--network");
  if (isStandard && !arguments.text("--network").empty())
    request.network = arguments.text("--network").c_str();
  const std::unique_ptr<OutputFile> file = openOutput(session, "--result");

  bool isProved = false;
  bool isEmpty = false;
  session.analyse(approx_verify, request, [&](const approx_verify_result &result) {
    isEmpty = result.empty_region != 0;
    isProved = result.verdict == APPROX_VERDICT_UNSAT && !isEmpty;
    (session.json ? printJson : isStandard ? printStandard : printForPeople)(session, result);
    if (file) {
      file->write(kVerdictNames[result.verdict], '\n', assignmentOf(result));
      file->commit();
    }
  });
  return session.requirementStatus(isProved ? 0 : 1, 1, isEmpty ? kEmptyRegion : "");
}

} // namespace

Command verifyCommand() {
  return {
      "verify",
      "Decide whether any input satisfies a VNN-LIB property",
      {{"PROPERTY", "FILE", "VNN-LIB 1.0 or 2.0, which may be gzip"},
       {"--result", "FILE", "Write the verdict and any witness there, as VNN-COMP asks"},
       {"--no-attack", "", "Follow no gradients in search of a witness"},
       {"--network", "NAME",
        "The name that the property gives this network. Prints as VNN-LIB 2.0 asks"},
       {"--require", "", "Exit with 1 unless the verdict is unsat, on a region that is not empty"}},
      runVerify,
      {"--shard", "--names"}};
}

} // namespace approx::verifier
