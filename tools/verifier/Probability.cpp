// The `probability` subcommand: how likely events are when the input is uniform in a box, or
// Gaussian.
#include "Events.h"
#include "Printing.h"
#include "ReportFile.h"
#include "spec/ProbabilityProblem.h"

namespace approx::verifier {
namespace {

constexpr const char *kLeavesBox =
    "Some inputs lie outside the file's box, where its assertions are false. "
    "To require only those on outputs, remove the others";

void readDistribution(const Arguments &arguments, Inputs &inputs,
                      approx_probability_request &request) {
  const bool hasDirections = arguments.has("--origin") || arguments.has("--directions");
  if (hasDirections) {
    request.origin = inputs.points("--origin");
    request.directions = inputs.points("--directions");
  } else if (arguments.has("--spec") &&
             std::ranges::none_of(std::array{"--lower", "--upper", "--center", "--eps", "--sigma"},
                                  [&](const char *option) { return arguments.has(option); })) {
    return;
  }
  const auto points = [&](const char *option) {
    return hasDirections ? inputs.coordinates(option, request.directions.rows)
                         : inputs.points(option);
  };
  const std::string option = arguments.oneOf({"--lower", "--eps", "--sigma"});
  if (option == "--lower") {
    arguments.oneOf({"--center", option});
    request.lower = points("--lower");
    request.upper = points("--upper");
    return;
  }
  arguments.oneOf({"--upper", option});
  if (!hasDirections || arguments.has("--center"))
    request.center = points("--center");
  (option == "--eps" ? request.eps : request.sigma) =
      hasDirections ? inputs.coordinates(option, request.directions.rows, queriesOf(request))
                    : inputs.spread(option, queriesOf(request));
}

void readEffort(const Arguments &arguments, approx_probability_request &request) {
  request.sampling = arguments.choice("--method", {"auto", "sampling"});
  for (const char *option : {"--confidence", "--seed"})
    if (arguments.has(option) && request.sampling == 0)
      throw badInput(option, " has a meaning only with --method sampling");
  if (arguments.has("--require")) {
    if (request.sampling != 0)
      throw badInput("--require asks for a proof, and sampling gives none. Use --method auto");
    const std::string &text = arguments.text("--require");
    request.required =
        text.empty() ? 1 : parsedUp(text, arguments.number("--require", 0, 1).value_or(1));
  }
  request.confidence = arguments.number("--confidence", 0.5, 1).value_or(0);
  request.seed = arguments.wholeNumber("--seed", 0, UINT32_MAX).value_or(0);
  request.width = arguments.number("--width", 0, 1).value_or(defaultWidth(request));
}

/// Prints the answers, and sums them up.
class Printer {
public:
  Printer(Session &session, const approx_probability_request &request,
          std::span<const std::string> names)
      : session(session), out(session.out), request(request), names(names),
        digits(digitsFor(request.width)) {}

  void print(const approx_probability_result &result) {
    endings.add(result.common);
    confidence = result.confidence;
    leftBox += result.leaves_box;
    mean.add(result.mean_lower, result.mean_upper);
    for (int64_t event = 0; event < result.events; ++event)
      widest = std::max(widest, addUp(result.upper[event], -result.lower[event]));
    session.json ? printRecord(result) : printRows(result);
  }

  void close(const std::string &specSha256) { session.json ? closeJson(specSha256) : closeTable(); }

  int64_t leftBox = 0;

private:
  bool hasSpec() const { return request.event == APPROX_EVENT_SPEC; }

  void writeBoxes(const char *field, std::span<const approx_proved_box> boxes,
                  const approx_probability_result &result) {
    out.write(",\"", field, "\":");
    writeJsonList(out, boxes, [&](const approx_proved_box &box) {
      out.write("{\"event\":", box.event, ",\"mass\":", box.mass);
      writeBounds(out, box.lower, box.upper, result.coordinates);
      out.write('}');
    });
  }

  void printRecord(const approx_probability_result &result) {
    beginRecord(out, result.common);
    writeBounds(out, result.lower, result.upper, result.events);
    if (request.event == APPROX_EVENT_ATTRIBUTES)
      out.write(",\"mean_lower\":", result.mean_lower, ",\"mean_upper\":", result.mean_upper);
    if (request.event == APPROX_EVENT_LABEL || request.event == APPROX_EVENT_PREDICTED)
      writeIndex(out, "label", result.label);
    if (hasSpec())
      out.write(R"(,"constraints":"outputs","leaves_box":)", result.leaves_box ? "true" : "false");
    writeBoxes("violations", {result.violations, static_cast<size_t>(result.violation_count)},
               result);
    if (hasSpec())
      writeBoxes("matches", {result.matches, static_cast<size_t>(result.match_count)}, result);
    if (request.required > 0)
      out.write(",\"met\":", jsonOf(result.met));
    if (request.sampling != 0)
      out.write(",\"statistical\":true,\"confidence\":", result.confidence,
                ",\"samples\":", result.runs);
    else
      out.write(",\"runs\":", result.runs);
    endRecord(out, result.common);
  }

  /// The event's likeliest box among these, rounded inward.
  static std::string spellFirst(const char *verb, std::span<const approx_proved_box> boxes,
                                const approx_probability_result &result, int64_t event) {
    constexpr int64_t kMostShown = 6;
    const auto box = std::ranges::find(boxes, event, &approx_proved_box::event);
    if (box == boxes.end())
      return {};
    std::string text = concat("  ", verb, " in");
    for (int64_t k = 0; k < result.coordinates; ++k) {
      const bool isFixed = box->lower[k] == box->upper[k];
      const int places = digitsFor((box->upper[k] - box->lower[k]) / 10);
      const std::string lower = decimal(box->lower[k], places, Rounding::Up);
      const std::string upper = decimal(box->upper[k], places, Rounding::Down);
      if (result.coordinates > kMostShown ||
          (!isFixed && !(parseNumber(lower) < parseNumber(upper))))
        return concat("  ", verb, " in a box that --json gives");
      text += concat(k > 0 ? " x " : " ",
                     isFixed ? concat(box->lower[k]) : concat('[', lower, ", ", upper, ']'));
    }
    return text;
  }

  void printRows(const approx_probability_result &result) {
    const size_t width = columnWidth(names) + 8;
    if (endings.total() == 1)
      out.write(padded("query", 5), padded("event", width), padded("lower", digits + 2), "upper\n");
    for (int64_t event = 0; event < result.events; ++event) {
      const double lower = result.lower[event];
      const double upper = result.upper[event];
      const std::string where =
          spellFirst("holds", {result.matches, static_cast<size_t>(result.match_count)}, result,
                     event) +
          spellFirst("fails", {result.violations, static_cast<size_t>(result.violation_count)},
                     result, event);
      const bool isCutShort =
          result.common.ending != APPROX_ENDING_DONE && upper - lower > request.width;
      out.write(padded(concat(result.common.query), 5),
                padded(eventName(request, names, result, event), width),
                decimal(lower, digits, Rounding::Down), "  ", decimal(upper, digits, Rounding::Up),
                where, isCutShort ? concat(" (", nameOf(result.common.ending), ')') : "",
                result.leaves_box ? " (leaves the file's box)" : "", '\n');
    }
  }

  void closeJson(const std::string &specSha256) {
    out.write("{\"queries\":", endings.total(), ",\"mean_lower\":", mean.lower(),
              ",\"mean_upper\":", mean.upper(), ",\"widest\":", widest);
    if (hasSpec())
      out.write(",\"left_box\":", leftBox, ",\"property_sha256\":", quoteJson(specSha256));
    endTotals(session, endings, names);
  }

  void closeTable() {
    const std::string law =
        concat(request.directions.columns != 0 ? "z" : "an input",
               request.sigma.columns != 0 ? " that is Gaussian" : " that is uniform in its box");
    out.write('\n',
              request.sampling != 0
                  ? concat("Statistical, not proved: for ", law, ", with confidence ", confidence)
                  : "Proved: for " + law,
              ", each probability lies between its bounds, which are at most ",
              decimal(widest, 2, Rounding::Up, true), " apart.\n");
    if (hasSpec())
      out.write(explainSpec(leftBox, endings.total(), '\n', "Queries"), '\n');
    out.write(endings.explain());
    session.noteArithmetic();
    if (!endings.isComplete() && request.sampling == 0)
      out.write("Proofs are quick where few coordinates vary. --method sampling takes any number, "
                "and is statistical.\n");
  }

  Session &session;
  Writer &out;
  const approx_probability_request &request;
  const std::span<const std::string> names;
  const int digits;
  Endings endings;
  Mean mean;
  double widest = 0;
  double confidence = 1;
};

ExitStatus runProbability(Session &session) {
  const Arguments &arguments = session.arguments;
  if (arguments.has("--label"))
    checkLabelHasRival(session.module);
  Inputs inputs(session);
  approx_probability_request request{};
  readEffort(arguments, request);
  readDistribution(arguments, inputs, request);
  const int64_t queries = queriesOf(request);
  const std::string specSha256 = readEvent(arguments, inputs, queries, request);
  ReportFile page(session, inputs.outputNames());
  request.report = page.request();

  Printer printer(session, request, inputs.outputNames());
  int64_t unmet = 0;
  int64_t disproved = 0;
  session.analyse(approx_probability, request, [&](const approx_probability_result &result) {
    printer.print(result);
    unmet += request.required > 0 && result.met != APPROX_HOLDS;
    disproved += result.met == APPROX_FAILS;
  });
  printer.close(specSha256);
  page.commit();
  return session.requirementStatus(
      unmet, session.shareOf(queries),
      printer.leftBox > 0  ? kLeavesBox
      : disproved == unmet ? "It is disproved"
                           : concat("It is undecided for ", unmet - disproved,
                                    ", and a smaller --width or more time may settle that"));
}

} // namespace

Command probabilityCommand() {
  return {
      "probability", "Bound the probability of an event over a box or a Gaussian of inputs",
      aroundEventOptions(
          {{"--lower", "X", "The input is uniform from this corner"},
           {"--upper", "X", "To this one. With no distribution, --spec gives the box"},
           {"--center", "X", "Or it lies around this point"},
           {"--eps", "E",
            "Uniform within this: one number, or one for each input, channel or query"},
           {"--sigma", "S", "Or Gaussian, with this standard deviation, in the same shapes"},
           {"--origin", "X", "With directions, the input is X + z D, and the above describe z"},
           {"--directions", "D", "One on each row. --center is then 0 by default"}},
          {{"--width", "W",
            "Work until upper - lower is at most this. Default: 0.001; with --require, 1e-6; "
            "sampled, 0.002"},
           {"--method", "auto|sampling", "Prove it, or estimate it statistically"},
           {"--confidence", "C", "sampling: of each interval. Default: 0.9999"},
           {"--seed", "N", "sampling: default 0"},
           ReportFile::option(),
           {"--require", "[P]",
            "Exit with 1 unless each event has probability P, or 1. Stops once that is known"}}),
      runProbability};
}

} // namespace approx::verifier
