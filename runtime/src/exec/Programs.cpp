#include "exec/Programs.h"

#include "formats/Array.h"
#include "support/Json.h"

namespace approx::runtime {
namespace {

/// The kinds of record. `Box` and `Forms` bound the outputs, and the second takes an objective.
enum Layout : uint8_t {
  Point,
  Gradient,
  Gain,
  Curve,
  Segment,
  General,
  Box,
  Forms,
  Margins,
  Slopes
};

/// `Neck` is the neurons in which the network's head ends.
enum Size : uint8_t { Inputs, Outputs, Neck, Pixels, One, None };

struct Entry {
  const char *names[2]; ///< In float64 and, if it has both precisions, in float32.
  Layout layout;
  Size from = Inputs;
  Size to = Outputs;
};

/// In the order of ProgramId.
constexpr Entry kEntries[] = {{{"eval"}, Point},
                              {{"picture"}, Point, Inputs, Pixels},
                              {{"gradient"}, Gradient},
                              {{"gain"}, Gain},
                              {{"segment-ending"}, Curve},
                              {{"segment"}, Segment},
                              {{"segment-general"}, General},
                              {{"ibp.f64", "ibp.f32"}, Box},
                              {{"ibp-objective.f64", "ibp-objective.f32"}, Forms},
                              {{"zonotope.f64", "zonotope.f32"}, Forms},
                              {{"crown.f64", "crown.f32"}, Forms},
                              {{"alpha-crown.f64", "alpha-crown.f32"}, Forms},
                              {{"margins.ibp"}, Margins},
                              {{"margins.zonotope"}, Margins},
                              {{"margins.crown"}, Margins},
                              {{"margins.alpha-crown"}, Margins},
                              {{"slopes"}, Slopes, Inputs, None},
                              {{"allowance"}, Box},
                              {{"cotangent"}, Forms, Outputs, Inputs},
                              {{"cotangent-sum"}, Box, Outputs, One},
                              {{"tangent"}, Forms, Neck, Outputs},
                              {{"tangent-head"}, Box, Inputs, Neck},
                              {{"cotangent-head"}, Box, Neck, Inputs}};
static_assert(std::size(kEntries) == static_cast<size_t>(ProgramId::CotangentHead) + 1);

const char *nameOf(ProgramId id, approx_precision precision = APPROX_PRECISION_F64) {
  const auto &[wide, narrow] = kEntries[static_cast<size_t>(id)].names;
  return narrow && precision == APPROX_PRECISION_F32 ? narrow : wide;
}

int64_t resultSize(const approx_verifier &verifier, ProgramId id, int64_t otherwise) {
  const approx_program *program = verifier.find(nameOf(id));
  return program ? program->result_size : otherwise;
}

int64_t countOf(const approx_verifier &verifier, Size size) {
  const approx_module &module = verifier.module;
  if (size == Neck)
    return resultSize(verifier, ProgramId::TangentHead, 2 * module.input_size) / 2;
  if (size == Pixels)
    return elementCount(parseDescription(module.description).pictures.at(0).shape);
  return size == Inputs ? module.input_size : size == Outputs ? module.output_size : size == One;
}

} // namespace

bool hasProgram(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  return verifier.find(nameOf(id, precision)) != nullptr;
}

Program programOf(const approx_verifier &verifier, ProgramId id, approx_precision precision) {
  const Entry &entry = kEntries[static_cast<size_t>(id)];
  const int64_t inputs = countOf(verifier, entry.from);
  const int64_t outputs = countOf(verifier, entry.to);
  const int64_t slopes = id >= ProgramId::Slopes ? resultSize(verifier, ProgramId::Slopes, 0) : 0;
  Program program{nullptr, id, inputs, outputs, entry.layout == Slopes ? 0 : slopes};
  if (entry.layout == General)
    program.levels = approx_segment_sums(outputs);
  else if (entry.layout == Segment && hasProgram(verifier, ProgramId::FinalActivation))
    program.levels = outputs;

  const int64_t ofRegion = 2 * inputs + APPROX_BOUNDS_OPTIONS + program.derivatives;
  const int64_t ofSegment = 2 * inputs + outputs + 3 + 2 * program.levels;
  // The sizes of the arguments and of the results, in the order of Layout.
  const int64_t sizes[][2] = {
      {inputs, outputs},
      {inputs + outputs, inputs + outputs},
      {4, 2},
      {1, 2},
      {ofSegment, 0},
      {ofSegment + APPROX_SEGMENT_OPTIONS + 2 * program.levels * outputs, 0},
      {ofRegion, 2 * outputs},
      {ofRegion, 2 * outputs + approx_bounds_rows(outputs)},
      {ofRegion + outputs, 4 * outputs},
      {ofRegion, slopes}};
  const auto [arguments, results] = sizes[entry.layout];
  program.code = &verifier.program(nameOf(id, precision), arguments, results);
  return program;
}

} // namespace approx::runtime
