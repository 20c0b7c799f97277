#include "Printing.h"

#include "formats/Array.h"
#include "numeric/Directed.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace approx::verifier {
namespace {

/// They have no bearing on an answer.
constexpr std::string_view kOptionsOfOutput[] = {"--json", "--network", "--output", "--report",
                                                 "--result"};

bool isLimit(approx_ending ending) {
  return ending != APPROX_ENDING_DONE && ending != APPROX_ENDING_STALLED;
}

/// The C library's conversions follow the rounding mode. No arithmetic may be done under it.
class RoundingMode {
public:
  explicit RoundingMode(Rounding rounding) {
    constexpr int kModes[] = {FE_DOWNWARD, FE_TONEAREST, FE_UPWARD};
    std::fesetround(kModes[static_cast<int>(rounding)]);
  }
  ~RoundingMode() { std::fesetround(FE_TONEAREST); }
};

size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

int64_t subproblemsPerSecond(const approx_search_progress &search) {
  return search.seconds > 0 ? std::llround(static_cast<double>(search.subproblems) / search.seconds)
                            : 0;
}

} // namespace

void writeJson(Writer &out, double value) {
  if (std::isfinite(value))
    out.write(value);
  else
    out.write("null");
}

void writeJson(Writer &out, const std::string &text) { out.write(quoteJson(text)); }

void beginRecord(Writer &out, const approx_result &result) {
  out.write("{\"query\":", result.query);
}

void endRecord(Writer &out, const approx_result &result) {
  out.write(",\"complete\":", isLimit(result.ending) ? "false" : "true", ",\"ending\":\"",
            nameOf(result.ending), "\",\"method\":\"", result.method, "\",\"device\":\"",
            result.device, "\"}\n");
}

void writePrecision(Writer &out, int32_t precision) {
  constexpr std::string_view kValues[] = {"null", "\"f32\"", "\"f64\""};
  out.write(",\"precision\":", kValues[precision]);
}

void writeIndex(Writer &out, std::string_view field, int64_t index) {
  out.write(",\"", field, "\":", index < 0 ? "null" : concat(index));
}

void writeLabel(Writer &out, int64_t label, bool verified) {
  writeIndex(out, "label", label);
  out.write(",\"verified\":", verified ? "true" : "false");
}

void writeWitness(Session &session, const double *witness) {
  session.out.write(",\"witness\":");
  if (witness)
    writeJsonList(session.out, std::span(witness, session.module.input_size));
  else
    session.out.write("null");
}

void writeSearch(Writer &out, const approx_result &result, const approx_search_progress &search) {
  out.write(",\"boxes\":", search.subproblems);
  if (result.ending == APPROX_ENDING_DONE)
    return;
  out.write(",\"subproblems_per_second\":", subproblemsPerSecond(search),
            ",\"open_boxes\":", search.open_subproblems, ",\"proved_share\":", search.proved_share,
            ",\"worst_bound\":");
  writeJson(out, search.worst_bound);
}

std::string describeSearch(const approx_search_progress &search) {
  return concat(subproblemsPerSecond(search), " subproblems/s, worst bound ",
                decimal(search.worst_bound, 3, Rounding::Up, true), ", ",
                decimal(100 * search.proved_share, 3, Rounding::Down, true), "% proved");
}

std::string methodNote(const approx_result &result) {
  if (result.ending == APPROX_ENDING_DONE)
    return result.method;
  return concat(result.method, " (", nameOf(result.ending), ')');
}

void writeBounds(Writer &out, const double *lower, const double *upper, int64_t count) {
  out.write(",\"lower\":");
  writeJsonList(out, std::span(lower, count));
  out.write(",\"upper\":");
  writeJsonList(out, std::span(upper, count));
}

void writeProvenance(const Session &session) {
  Writer &out = session.out;
  const Description &model = session.description;
  out.write(",\"version\":", quoteJson(model.version), ",\"models\":");
  writeJsonList(out, model.models);
  out.write(",\"sha256\":");
  writeJsonList(out, model.sha256);
  out.write(",\"external_data\":");
  writeJsonList(out, model.externalData, [&](const ExternalData &file) {
    out.write("{\"name\":", quoteJson(file.name), ",\"sha256\":", quoteJson(file.sha256), '}');
  });
  out.write(",\"arithmetic\":", quoteJson(model.arithmetic), ",\"options\":{");
  const char *separator = "";
  for (const auto &[name, value] : model.options)
    out.write(std::exchange(separator, ","), quoteJson(name), ':', quoteJson(value));
  for (const auto &[option, value] : session.arguments.all()) {
    if (std::ranges::count(kOptionsOfOutput, option) > 0)
      continue;
    const std::string name = lowercase(option.substr(option.find_first_not_of('-')));
    out.write(std::exchange(separator, ","), quoteJson(name), ':',
              value.empty() ? "true" : quoteJson(value));
  }
  out.write('}');
}

void endTotals(Session &session, const Endings &endings, std::span<const std::string> names) {
  Writer &out = session.out;
  if (session.arguments.has("--names")) {
    out.write(",\"names\":");
    writeJsonList(out, names);
  }
  out.write(",\"complete\":", endings.isComplete() ? "true" : "false",
            ",\"seconds\":", decimal(session.seconds(), 4, Rounding::Nearest));
  writeProvenance(session);
  out.write("}\n");
}

bool Endings::isComplete() const {
  for (size_t ending = 0; ending < counts.size(); ++ending)
    if (counts[ending] > 0 && isLimit(static_cast<approx_ending>(ending)))
      return false;
  return true;
}

std::string Endings::explain(bool wereSearched) const {
  const char *const reasons[] = {
      nullptr,
      wereSearched
          ? " stalled: the search found neither a proof nor a point, and more time would not "
            "help.\n"
          : " stalled above the width: an output lies on its threshold, or too near it to tell.\n",
      " did not finish within --timeout.\n", " did not finish before the interruption.\n",
      " did not fit in memory. Raise --memory.\n"};
  std::string text;
  for (size_t ending = APPROX_ENDING_STALLED; ending < counts.size(); ++ending)
    if (counts[ending] > 0)
      text += counted(counts[ending], "query", "queries") + reasons[ending];
  return text;
}

std::string decimal(double value, int digits, Rounding rounding, bool significant) {
  char text[400];
  const RoundingMode mode(rounding);
  std::snprintf(text, sizeof text, significant ? "%.*g" : "%.*f", digits, value);
  return text;
}

double parsedUp(const std::string &text, double nearest) {
  if (const std::optional<Fraction> fraction = parseFraction(text))
    return 0 - divideDown(-fraction->numerator, fraction->denominator);
  const RoundingMode mode(Rounding::Up);
  const double above = std::strtod(text.c_str(), nullptr);
  return std::max(above, nearest);
}

double parsedDown(const std::string &text, double nearest) {
  if (const std::optional<Fraction> fraction = parseFraction(text))
    return divideDown(fraction->numerator, fraction->denominator);
  const RoundingMode mode(Rounding::Down);
  const double below = std::strtod(text.c_str(), nullptr);
  return std::min(below, nearest);
}

std::string padded(std::string_view text, size_t width) {
  return printable(text) + std::string(width - std::min(width, characters(text)) + 2, ' ');
}

size_t columnWidth(std::span<const std::string> texts) {
  size_t width = 0;
  for (const std::string &text : texts)
    width = std::max(width, characters(text));
  return width;
}

} // namespace approx::verifier
