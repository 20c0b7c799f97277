// The `eval` subcommand: the network's outputs at points.
#include "Inputs.h"
#include "Outputs.h"
#include "Printing.h"

#include <algorithm>
#include <cmath>

namespace approx::verifier {
namespace {

/// A table shows no more outputs than this.
constexpr size_t kMostColumns = 12;

void printEvalJson(Writer &out, const approx_result &common, std::span<const double> output) {
  beginRecord(out, common);
  out.write(",\"output\":");
  if (output.empty())
    out.write("null");
  else
    writeJsonList(out, output);
  endRecord(out, common);
}

void printRow(Writer &out, std::string_view first, std::span<const std::string> cells,
              std::span<const std::string> names) {
  std::string row = padded(first, 5);
  for (size_t i = 0; i < std::min(cells.size(), kMostColumns); ++i)
    row += padded(cells[i], std::max(kNumberWidth, columnWidth(names.subspan(i, 1))));
  out.write(trimmed(row), cells.size() > kMostColumns ? "  ...\n" : "\n");
}

void printEvalTable(Writer &out, const approx_result &common, std::span<const double> output,
                    std::span<const std::string> names) {
  std::vector<std::string> cells;
  for (const double value : output.first(std::min(output.size(), kMostColumns + 1)))
    cells.push_back(decimal(value, 7, Rounding::Nearest, true));
  if (!cells.empty())
    printRow(out, concat(common.query), cells, names);
}

ExitStatus runEval(Session &session) {
  if (session.json && session.arguments.has("--names"))
    throw badInput("--names has no meaning with eval --json. Leave one of them out");
  Inputs inputs(session);
  const approx_array points = inputs.points("--input");
  const std::vector<std::string> &names = inputs.outputNames();
  const std::unique_ptr<OutputFile> file = openOutput(session, "--output");
  if (file) {
    Shape shape = itemShape(session.description.outputs, session.module.output_size);
    shape.insert(shape.begin(), session.shareOf(points.rows));
    file->write(npyHeader(shape));
  }

  Endings endings;
  session.analyse(approx_eval, points, [&](const approx_eval_result &result) {
    const std::span output(result.output, result.output ? names.size() : 0);
    endings.add(result.common);
    if (file)
      file->write(
          std::string_view(reinterpret_cast<const char *>(result.output), output.size_bytes()));
    if (!session.json && endings.total() == 1)
      printRow(session.out, "query", names, names);
    if (session.json)
      printEvalJson(session.out, result.common, output);
    else
      printEvalTable(session.out, result.common, output, names);
  });

  if (!session.json && !file && names.size() > kMostColumns)
    session.out.write("--json and --output give all ", names.size(), " outputs.\n");
  if (!session.json)
    session.out.write(endings.explain());
  session.out.flush();
  if (file && !endings.isComplete())
    throw machineFailure(session.arguments.cite("--output"),
                         ": not written, because some queries did not finish");
  if (file)
    file->commit();
  return kRan;
}

} // namespace

Command evalCommand() {
  return {"eval",
          "Compute the outputs at points, in float64",
          {{"--input", "X", "The points, one for each query"},
           {"--output", "Y.npy", "Also save the outputs"}},
          runEval};
}

} // namespace approx::verifier
