// The arguments and results that programs may have. docs/programs.md says what they mean.
#pragma once

#include "approx/module.h"

#include <array>
#include <span>
#include <string_view>

namespace approx::runtime {

// clang-format off
enum class Field : uint8_t {
  Input, InputLower, InputUpper, Form, ChangeLower, ChangeUpper,
  From, To, Begin, End, Spread, Exact, Threshold, Pivot, Low, High,
  BoxFrom, MeasureFrom, Bands, Notable, Weights, WeightErrors,
  Center, Radius, ClipLow, ClipHigh, Ball, Norm, Parallel, Symbols, Parts, HiddenParts, Steps,
  Forms, Objective, Label, DerivativesLower, DerivativesUpper, KnownLower, KnownUpper,
  Directions, Generators, Residual,
  Slot, SplitLower, SplitUpper, Alpha, Beta, Rate, Pace, Excess,
  // Results.
  Output, Gradient, OutputLower, OutputUpper, Bounds, Slopes, RivalsLower, RivalsUpper,
  FoundLower, FoundUpper, HiddenLower, HiddenUpper,
  Bound, TunedAlpha, TunedBeta, TunedRate, Point, Jump, Cost
};

constexpr auto kFieldNames = std::to_array<std::string_view>({
  "input", "input_lower", "input_upper", "form", "change_lower", "change_upper",
  "from", "to", "begin", "end", "spread", "exact", "threshold", "pivot", "low", "high",
  "box_from", "measure_from", "bands", "notable", "weights", "weight_errors",
  "center", "radius", "clip_low", "clip_high", "ball", "norm", "parallel", "symbols", "parts", "hidden_parts", "steps",
  "forms", "objective", "label", "derivatives_lower", "derivatives_upper", "known_lower", "known_upper",
  "directions", "generators", "residual",
  "slot", "split_lower", "split_upper", "alpha", "beta", "rate", "pace", "excess",
  "output", "gradient", "output_lower", "output_upper", "bounds", "slopes", "rivals_lower", "rivals_upper",
  "found_lower", "found_upper", "hidden_lower", "hidden_upper",
  "bound", "tuned_alpha", "tuned_beta", "tuned_rate", "point", "jump", "cost"
});
// clang-format on
static_assert(kFieldNames.size() == static_cast<size_t>(Field::Cost) + 1);

inline bool isResult(Field field) { return field >= Field::Output; }

inline std::span<const approx_field> argumentsOf(const approx_program &program) {
  return {program.signature.arguments, static_cast<size_t>(program.signature.argument_count)};
}

inline std::span<const approx_field> resultsOf(const approx_program &program) {
  return {program.signature.results, static_cast<size_t>(program.signature.result_count)};
}

/// Of the field or of one of its rows. It is 0 if the program lacks it.
inline int64_t sizeOf(const approx_program &program, Field wanted) {
  for (const approx_field &field : isResult(wanted) ? resultsOf(program) : argumentsOf(program))
    if (field.name == kFieldNames[static_cast<size_t>(wanted)])
      return field.size;
  return 0;
}

/// How many numbers the fields without rows have.
inline int64_t numbersIn(std::span<const approx_field> fields) {
  int64_t numbers = 0;
  for (const approx_field &field : fields)
    numbers += field.has_rows ? 0 : field.size;
  return numbers;
}

} // namespace approx::runtime
