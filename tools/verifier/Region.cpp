#include "Region.h"

#include "Printing.h"
#include "ReportFile.h"

#include "exec/Methods.h"
#include "spec/Objective.h"
#include "spec/Region.h"

namespace approx::verifier {

namespace {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option> &list : lists)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Option> shapeOptions() {
  return {{"--norm", "inf|2|1", "How distance is measured. Default: inf"},
          {"--clip", "LO,HI", "The least and the most that any input may be"},
          {"--clip-lower", "X", "The least that each input may be, in any shape that --eps takes"},
          {"--clip-upper", "X", "The most that each input may be, likewise"}};
}

std::vector<std::string> methodNames(Bounding what) {
  std::vector<std::string> names{"auto"};
  for (int32_t method = 1; method < std::ssize(kMethodNames); ++method)
    if (what == Bounding::Either || boundsDerivatives(method) == (what == Bounding::Derivatives))
      names.emplace_back(kMethodNames[method]);
  if (what != Bounding::Derivatives)
    names.emplace_back(kCompleteName);
  return names;
}

int32_t chosenMethod(const Arguments &arguments, Bounding what) {
  const std::vector<std::string> names = methodNames(what);
  const std::string &name = names[arguments.choice("--method", names)];
  if (name == kCompleteName)
    return APPROX_METHOD_COMPLETE;
  return static_cast<int32_t>(std::ranges::find(kMethodNames, name) - kMethodNames.begin());
}

Option methodOption(Bounding what) {
  std::string names;
  for (const std::string &name : methodNames(what))
    names += names.empty() ? name : ", " + name;
  return {"--method", "NAME", names};
}

} // namespace

std::vector<Option> withEffortOptions(const std::vector<Option> &options, Bounding what) {
  const char *steps = what == Bounding::Either
                          ? "How often alpha-crown improves its slopes (20), or how many radii "
                            "recurjac and its like integrate over (32)"
                          : "How often alpha-crown improves its slopes. Default: 20";
  return joined({options,
                 shapeOptions(),
                 {methodOption(what),
                  {"--steps", "N", steps},
                  {"--precision", "auto|f32|f64",
                   "All are sound. auto uses f32 where it is nearly as tight"}}});
}

std::vector<Option> withRegionAndObjectiveOptions(const std::vector<Option> &options) {
  return joined(
      {{{"--center", "X", "The centre of each region"},
        {"--eps", "E", "Its radius: one number, or one for each input, channel or query"},
        {"--lower", "X", "Or the lower corner of each box"},
        {"--upper", "X", "And its upper corner"},
        {"--objective", "C", "Instead of the outputs: each row of C times them"},
        {"--label", "L", "Or y[L] - y[j] for each other j. A number, a file or 'predicted'"}},
       options});
}

std::vector<Option> withDerivativeOptions(const std::vector<Option> &options) {
  return joined({withRegionAndObjectiveOptions(options),
                 shapeOptions(),
                 {methodOption(Bounding::Derivatives),
                  {"--precision", "auto|f64", "Derivatives are bounded in float64"},
                  ReportFile::option()}});
}

approx_region RegionReader::region() {
  approx_region region{};
  region.norm = norm();
  if (arguments.oneOf({"--center", "--lower"}) == "--center") {
    arguments.oneOf({"--center", "--upper"});
    region.center = inputs.perInput("--center");
    region.eps = inputs.spread("--eps", region.center.rows, region.norm != APPROX_NORM_INF);
  } else {
    arguments.oneOf({"--eps", "--upper"});
    region.lower = inputs.perInput("--lower");
    region.upper = inputs.perInput("--upper");
  }
  readClips(region, regionQueries(region));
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

int32_t RegionReader::derivativeMethod() const {
  arguments.choice("--precision", {"auto", "f64"});
  return chosenMethod(arguments, Bounding::Derivatives);
}

approx_effort RegionReader::effort(Bounding what) const {
  return {chosenMethod(arguments, what), arguments.choice("--precision", kPrecisionNames),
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
  return runtime::rowName(target, [&](int64_t output) { return names[output]; }, label, row);
}

bool predictsLabel(const Arguments &arguments) {
  return !arguments.has("--label") || lowercase(arguments.text("--label")) == "predicted";
}

} // namespace approx::verifier
