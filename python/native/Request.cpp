#include "Request.h"

#include "formats/Broadcast.h"
#include "formats/Headings.h"
#include "formats/Items.h"
#include "spec/Region.h"
#include "support/Names.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cmath>

using namespace approx::runtime;

namespace approx::python {
namespace {

template <typename Names>
std::string listed(const Names &names) {
  std::string list;
  for (const auto &name : names)
    list += concat(list.empty() ? "" : ", ", name);
  return list;
}

std::vector<std::string> textsOf(nb::handle items) {
  std::vector<std::string> texts;
  for (const nb::handle item : items)
    texts.emplace_back(nb::str(item).c_str());
  return texts;
}

/// The option `memory` bounds the analysis, and not the copies of arguments.
constexpr Allowance kUnlimited(INT64_MAX, 0);

} // namespace

nb::builtin_exception Request::wrongType(nb::handle object, const char *name) {
  return nb::type_error(concat(name, ": cannot be ", excerpt(nb::repr(object).c_str())).c_str());
}

int32_t Request::indexAmong(nb::handle object, const char *name,
                            std::span<const char *const> choices) {
  const char *given = converted<const char *>(object, name);
  const auto found = given ? std::ranges::find(choices, std::string_view(given)) : choices.begin();
  if (found == choices.end())
    throw badInput(name, ": ", excerpt(given), " is not one of ", listed(choices));
  return static_cast<int32_t>(found - choices.begin());
}

void Request::requireOne(std::initializer_list<const char *> names, bool allowsNone) const {
  const auto given = std::ranges::count_if(names, [&](const char *name) { return has(name); });
  if (given > 1 || (given == 0 && !allowsNone))
    throw badInput(allowsNone ? "give at most one of " : "give exactly one of ", listed(names));
}

void Request::allowOnlyIf(bool isUsed, const char *name, const char *setting) const {
  if (!isUsed && has(name))
    throw badInput(name, ": has a meaning only with ", setting);
}

template <typename Shaper>
approx_array Request::read(const char *name, Side side, const Shaper &shaper) {
  if (!has(name))
    return {};
  static const nb::handle helpers = nb::module_::import_("approxnn._arrays").release();
  static const nb::handle asFloats = nb::object(helpers.attr("as_floats")).release();
  const auto view = nb::cast<nb::ndarray<nb::ro>>(held.emplace_back(asFloats(get(name), name)));
  Array &array = arrays.emplace_back();
  array.shape.assign(view.shape_ptr(), view.shape_ptr() + view.ndim());
  static const nb::handle holdsDoubles = nb::object(helpers.attr("holds_doubles")).release();
  if (view.itemsize() == sizeof(float))
    array.type = APPROX_FLOAT32;
  else if (held.back().is(get(name)) || nb::cast<bool>(holdsDoubles(get(name))))
    array.type = APPROX_FLOAT64_EXACT;
  array.data = view.data();
  try {
    if (side != Side::Neither && !held.back().is(get(name)) && nb::hasattr(get(name), "iloc")) {
      array.captions = {{textsOf(helpers.attr("column_names")(get(name)))}};
      usedNames |= side == Side::Outputs;
      if (side == Side::Inputs)
        matchColumns(array, model.description.inputs, "x", kUnlimited);
      else
        matchColumns(array, names().empty() ? model.description.outputs : scalarsNamed(names()),
                     "y", kUnlimited);
    }
    return shaper(array);
  } catch (const Error &error) {
    throw badInput(name, ": ", error.what());
  }
}

approx_array Request::rows(const char *name, Side side, const std::vector<Shape> &itemShapes) {
  return read(name, side, [&](const Array &array) { return asRows(array, itemShapes); });
}

approx_array Request::perInput(const char *name) {
  return rows(name, Side::Inputs, {model.inputShape, {model.module.input_size}});
}

approx_array Request::coordinates(const char *name, int64_t directions) {
  return directions > 0 ? rows(name, Side::Neither, {{directions}}) : perInput(name);
}

approx_array Request::spread(const char *name, int64_t queries, bool isOneForQuery,
                             int64_t directions) {
  const Shape item = directions > 0 ? Shape{directions} : model.inputShape;
  return read(name, directions > 0 ? Side::Neither : Side::Inputs, [&](Array &array) {
    // An item's own shape is never one number for each query. Any other column might be.
    if (array.shape == item && !isOneForQuery)
      return asRows(array, {item});
    if (queries == 1 && !isOneForQuery)
      checkIsNoColumnOfQueries(array, item, elementCount(array.shape));
    return broadcast(array, {item, queries, isOneForQuery}, kUnlimited);
  });
}

approx_array Request::perOutput(const char *name, bool oneForAll) {
  return read(name, Side::Outputs, [&](const Array &array) {
    if (oneForAll && elementCount(array.shape) == 1)
      return asRows(array, {{1}});
    if (oneForAll && array.shape != model.outputShape)
      checkIsNoColumnOfQueries(array, model.outputShape, elementCount(array.shape));
    return asRows(array, {model.outputShape, {model.module.output_size}});
  });
}

approx_array Request::objective() {
  const approx_array matrix = perOutput("objective");
  if (!has("objective") || squeezed(model.outputShape).size() > 1)
    return matrix;
  if (const auto view = nb::cast<nb::ndarray<nb::ro>>(held.back());
      view.ndim() == 3 && view.shape(0) > 1)
    throw badInput(
        "objective: has a batch axis, but one matrix [rows, outputs] serves all queries");
  return matrix;
}

std::pair<approx_array, approx_array> Request::pairs(const char *name) {
  const int64_t size = model.module.input_size;
  Shape shape = model.inputShape;
  shape.insert(shape.begin(), 2);
  return splitPairs(rows(name, Side::Inputs, {shape, {2, size}, {2 * size}}));
}

approx_array Request::labels() {
  if (!isText("label"))
    return rows("label", Side::Neither, {{1}});
  choice("label", std::array{"predicted"});
  return {};
}

int32_t Request::norm() const {
  const nb::handle given = get("norm");
  const double order = isText("norm") ? nb::cast<double>(nb::float_(given)) : value<double>("norm");
  if (order != 1 && order != 2 && order != HUGE_VAL)
    throw badInput("norm: must be 1, 2 or inf");
  return order == 1 ? APPROX_NORM_1 : order == 2 ? APPROX_NORM_2 : APPROX_NORM_INF;
}

const double *Request::clip() {
  if (!has("clip"))
    return nullptr;
  const nb::tuple ends(get("clip"));
  if (ends.size() != 2)
    throw badInput("clip: needs two numbers: the least value of an input, then the most");
  clipEnds = {converted<double>(ends[0], "clip"), converted<double>(ends[1], "clip")};
  return clipEnds.data();
}

approx_region Request::region() {
  const bool isBall = has("center") && has("eps") && !has("lower") && !has("upper");
  const bool isBox = has("lower") && has("upper") && !has("center") && !has("eps");
  if (!isBall && !isBox)
    throw badInput("a region needs center and eps, or lower and upper");
  approx_region region{};
  region.norm = norm();
  region.center = perInput("center");
  region.eps = spread("eps", region.center.rows, region.norm != APPROX_NORM_INF);
  region.lower = perInput("lower");
  region.upper = perInput("upper");
  readClips(region, regionQueries(region));
  return region;
}

int32_t Request::method() const { return choice("method", kMethodNames); }

approx_effort Request::effort() const {
  std::vector<const char *> methods(kMethodNames.begin(), kMethodNames.end());
  methods.push_back(kCompleteName);
  const int32_t index = choice("method", methods);
  return {index == std::ssize(kMethodNames) ? APPROX_METHOD_COMPLETE : index,
          choice("precision", kPrecisionNames), value<int32_t>("steps")};
}

std::vector<std::string> Request::names() const {
  if (!arguments.contains("names") || !has("names"))
    return {};
  std::vector<std::string> given = textsOf(get("names"));
  if (std::ssize(given) != model.module.output_size)
    throw badInput("names: has ", given.size(), ", and the model has ",
                   counted(model.module.output_size, "output", "outputs"));
  return given;
}

const approx_report *Request::report() {
  if (!value<bool>("report")) {
    allowOnlyIf(usedNames, "names", "report=True, or a DataFrame of outputs");
    return nullptr;
  }
  outputNames = names();
  for (const std::string &name : outputNames)
    namePointers.push_back(name.c_str());
  const auto keep = [](void *context, const char *html, int64_t size) {
    static_cast<Request *>(context)->page.emplace(html, size);
    return 0;
  };
  reporter = {keep, this, namePointers.empty() ? nullptr : namePointers.data()};
  return &reporter;
}

approx_options Request::options() const {
  approx_options options{};
  for (const auto [key, given] : nb::borrow<nb::dict>(get("options"))) {
    const char *name = nb::cast<const char *>(key);
    const std::string_view option = name;
    if (option == "device") {
      options.device = indexAmong(given, name, kDeviceNames);
    } else if (option == "threads") {
      options.threads = converted<int32_t>(given, name);
    } else if (option == "memory") {
      options.memory = converted<int64_t>(given, name);
    } else if (option == "timeout") {
      // The C API takes 0 for no limit.
      const auto seconds = converted<double>(given, name);
      options.timeout = seconds == 0 && !given.is_none() ? 1e-300 : seconds;
    } else if (option == "shard" && nb::isinstance<nb::tuple>(given) && nb::len(given) == 2) {
      options.shard = converted<int32_t>(given[0], name);
      options.shards = converted<int32_t>(given[1], name);
      if (options.shards < 1)
        throw badInput("shard: must be (i, n), where i is from 0 to n - 1");
    } else if (option == "shard") {
      throw wrongType(given, name);
    } else {
      throw nb::type_error(concat("got an unexpected keyword argument '", name, "'").c_str());
    }
  }
  return options;
}

} // namespace approx::python
