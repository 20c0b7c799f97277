// The options and the fields that `bounds` and `radius` share.
#pragma once

#include "Inputs.h"

#include <array>

namespace approx::verifier {

/// `options`, then --norm, --clip and those that choose a method.
std::vector<Option> withRegionOptions(std::vector<Option> options);

/// What it returns lives as long as it and the inputs do.
class RegionReader {
public:
  RegionReader(const Arguments &arguments, Inputs &inputs) : arguments(arguments), inputs(inputs) {}

  approx_region region();
  int32_t norm() const;
  const double *clip();
  approx_effort effort() const;

private:
  const Arguments &arguments;
  Inputs &inputs;
  std::array<double, 2> ends{};
};

/// Whether --label is missing, or says `predicted`.
bool predictsLabel(const Arguments &arguments);

/// Like "l2".
const char *normName(int32_t norm);

/// Writes the field "precision" of a record.
void writePrecision(Writer &out, int32_t precision);

/// Writes a field that is an output's index, or null if it is negative.
void writeIndex(Writer &out, std::string_view field, int64_t index);

/// Writes the fields "label" and "verified".
void writeLabel(Writer &out, int64_t label, bool verified);

/// For a table: the method that ran, and any limit that cut it short.
std::string methodNote(const approx_result &result);

} // namespace approx::verifier
