// Reads the arguments of a method of approxnn.Verifier as the C API's types.
#pragma once

#include "Model.h"
#include "formats/Array.h"

#include <nanobind/nanobind.h>

#include <array>
#include <optional>
#include <span>

namespace approx::python {

namespace nb = nanobind;

/// What it returns points into it, or into the arguments. An argument that is None reads as zero,
/// which is the C API's default.
class Request {
public:
  /// `arguments` has every parameter by its name.
  Request(const Model &model, nb::dict arguments) : model(model), arguments(std::move(arguments)) {}

  bool has(const char *name) const { return !get(name).is_none(); }
  bool isText(const char *name) const { return nb::isinstance<nb::str>(get(name)); }

  template <typename Value>
  Value value(const char *name) const {
    return converted<Value>(get(name), name);
  }

  int32_t choice(const char *name, std::span<const char *const> choices) const {
    return indexAmong(get(name), name, choices);
  }

  /// Throws unless exactly one, or with `allowsNone` at most one, was given.
  void requireOne(std::initializer_list<const char *> names, bool allowsNone = false) const;

  /// Throws if the argument was given, though it has a meaning only in another `setting`.
  void allowOnlyIf(bool isUsed, const char *name, const char *setting) const;

  /// Each has one row for each query, or with `oneForAll` may be a single number.
  approx_array perInput(const char *name);
  approx_array perOutput(const char *name, bool oneForAll = false);

  /// A number for each of so many `directions` or, with none, for each input.
  approx_array coordinates(const char *name, int64_t directions);
  /// The same, from any shape that `broadcast` takes.
  approx_array spread(const char *name, int64_t queries, bool isOneForQuery = false,
                      int64_t directions = 0);

  approx_array objective();

  /// The starts and the ends, from an array [queries, 2, input].
  std::pair<approx_array, approx_array> pairs(const char *name);

  /// It has no columns if the argument `label` is None or "predicted".
  approx_array labels();

  int32_t norm() const;

  /// Fills in the clips of a region, or of a request for radii.
  template <typename Clipped>
  void readClips(Clipped &clipped, int64_t queries) {
    clipped.clip = clip();
    clipped.clip_lower = spread("clip_lower", queries);
    clipped.clip_upper = spread("clip_upper", queries);
  }

  approx_region region();
  approx_effort effort() const;
  int32_t method() const;

  /// Null unless the argument `report` is true. The page goes to `page`.
  const approx_report *report();

  /// From the argument `options`.
  approx_options options() const;

  const Model &model;
  std::optional<std::string> page;

private:
  nb::handle get(const char *name) const { return PyDict_GetItemString(arguments.ptr(), name); }

  template <typename Value>
  static Value converted(nb::handle object, const char *name) {
    Value result{};
    if (!object.is_none() && !nb::try_cast(object, result))
      throw wrongType(object, name);
    return result;
  }

  static nb::builtin_exception wrongType(nb::handle object, const char *name);
  static int32_t indexAmong(nb::handle object, const char *name,
                            std::span<const char *const> choices);

  /// What a DataFrame's columns are matched to.
  enum class Side { Inputs, Outputs, Neither };
  template <typename Shaper>
  approx_array read(const char *name, Side side, const Shaper &shaper);
  approx_array rows(const char *name, Side side, const std::vector<runtime::Shape> &itemShapes);
  const double *clip();
  std::vector<std::string> names() const;

  nb::dict arguments;
  std::vector<nb::object> held;
  std::vector<runtime::Array> arrays;
  std::array<double, 2> clipEnds{};
  approx_report reporter{};
  std::vector<std::string> outputNames;
  std::vector<const char *> namePointers;
  bool usedNames = false; ///< To match columns.
};

} // namespace approx::python
