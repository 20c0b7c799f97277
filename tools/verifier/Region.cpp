#include "Region.h"

#include "Printing.h"

namespace approx::verifier {

std::vector<Option> withRegionOptions(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"--norm", "inf|2|1", "How distance from the centre is measured. Default: inf"},
       {"--clip", "LO,HI", "The least and the most that any input may be"},
       {"--method", "NAME", "auto, ibp, zonotope, forward, fast-lin, crown or alpha-crown"},
       {"--steps", "N", "How often alpha-crown improves its slopes. Default: 20"},
       {"--precision", "auto|f32|f64",
        "All are sound. auto uses f32 where it is nearly as tight"}});
  return options;
}

approx_region RegionReader::region() {
  approx_region region{};
  region.norm = norm();
  region.clip = clip();
  if (arguments.oneOf({"--center", "--lower"}) == "--center") {
    arguments.oneOf({"--center", "--upper"});
    region.eps = inputs.perInput("--eps", true);
    region.center = inputs.perInput("--center", false);
  } else {
    arguments.oneOf({"--eps", "--upper"});
    region.lower = inputs.perInput("--lower", false);
    region.upper = inputs.perInput("--upper", false);
  }
  return region;
}

int32_t RegionReader::norm() const { return arguments.choice("--norm", {"inf", "1", "2"}); }

const double *RegionReader::clip() {
  if (!arguments.has("--clip"))
    return nullptr;
  const std::optional<Array> list = parseList(arguments.text("--clip"));
  if (!list || elementCount(list->shape) != 2)
    throw badInput(arguments.cite("--clip"), ": must be two numbers, such as 0,1");
  std::copy_n(static_cast<const double *>(list->data), 2, ends.begin());
  return ends.data();
}

approx_effort RegionReader::effort() const {
  return {arguments.choice("--method", {"auto", "ibp", "zonotope", "forward", "fast-lin", "crown",
                                        "alpha-crown"}),
          arguments.choice("--precision", {"auto", "f32", "f64"}),
          static_cast<int32_t>(arguments.wholeNumber("--steps", 1, 100'000).value_or(0))};
}

int32_t RegionReader::target(approx_array &objective, approx_array &labels, int64_t queries) {
  if (arguments.has("--objective")) {
    arguments.oneOf({"--objective", "--label"});
    objective = inputs.objective("--objective");
    return APPROX_TARGET_OBJECTIVE;
  }
  if (predictsLabel(arguments))
    return arguments.has("--label") ? APPROX_TARGET_PREDICTED : APPROX_TARGET_OUTPUTS;
  labels = inputs.labels("--label", queries);
  return APPROX_TARGET_LABEL;
}

std::string rowName(int32_t target, std::span<const std::string> names, int64_t label,
                    int64_t row) {
  if (target == APPROX_TARGET_OUTPUTS)
    return names[row];
  if (label < 0)
    return concat(target == APPROX_TARGET_OBJECTIVE ? "row " : "margin ", row);
  return concat(names[label], " - ", names[row + (row >= label)]);
}

bool predictsLabel(const Arguments &arguments) {
  return !arguments.has("--label") || lowercase(arguments.text("--label")) == "predicted";
}

const char *normName(int32_t norm) {
  constexpr const char *kNames[] = {"l-infinity", "l1", "l2"};
  return kNames[norm];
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

std::string methodNote(const approx_result &result) {
  if (result.ending == APPROX_ENDING_DONE)
    return result.method;
  return concat(result.method, " (", nameOf(result.ending), ')');
}

} // namespace approx::verifier
