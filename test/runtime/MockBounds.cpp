#include "MockBounds.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace approx::mock {
namespace {

constexpr int64_t kMostRows = 32;
constexpr const char *kNames[] = {
    "ibp.f32",      "ibp.f64",   "ibp-objective.f32", "ibp-objective.f64", "zonotope.f32",
    "zonotope.f64", "crown.f32", "crown.f64",         "alpha-crown.f32",   "alpha-crown.f64"};

// Each method takes the first few, as many as the compiled one does.
constexpr approx_field kArguments[] = {
    reals("center", 2),       reals("radius", 2),      reals("clip_low"),
    reals("clip_high"),       reals("ball"),           integer("norm"),
    integer("parts"),         integer("forms"),        rowsOf("objective", 3),
    integer("parallel"),      integer("symbols"),      rowsOf("known_lower", 3),
    rowsOf("known_upper", 3), integer("hidden_parts"), integer("steps")};
constexpr approx_field kResults[] = {reals("output_lower", 3),   reals("output_upper", 3),
                                     reals("bounds", kMostRows), rowsOf("slopes", 2),
                                     rowsOf("hidden_lower", 3),  rowsOf("hidden_upper", 3)};
constexpr approx_signature kSignatures[] = {{kArguments, 6, kResults, 2},
                                            {kArguments, 9, kResults, 4},
                                            {kArguments, 11, kResults, 4},
                                            {kArguments, 14, kResults, 6},
                                            {kArguments, 15, kResults, 6}};

constexpr approx_field kPointAndForm[] = {reals("input", 2), reals("form", 3)};
constexpr approx_field kOutputAndGradient[] = {reals("output", 3), reals("gradient", 2)};
constexpr approx_signature kGradient = signatureOf(kPointAndForm, kOutputAndGradient);

/// The largest value of c . y over the run's region.
double top(const Run &run, const Fields &fields, const double *c) {
  const double slopes[] = {c[0] - c[2], c[1]};
  const double ball = run.looseness * fields["ball"][0];
  const double low = ball == 0 ? fields["clip_low"][0] : -HUGE_VAL;
  const double high = ball == 0 ? fields["clip_high"][0] : HUGE_VAL;
  double sum = run.rounding;
  for (int i = 0; i < 2; ++i)
    sum += slopes[i] *
           std::clamp(run.center[i] + std::copysign(run.looseness * run.radii[i], slopes[i]), low,
                      high);
  return sum + ball * (run.option("norm") == 1 ? std::max(std::abs(slopes[0]), std::abs(slopes[1]))
                                               : std::hypot(slopes[0], slopes[1]));
}

void writeResults(const Run &run, const Fields &fields) {
  const std::span lower = fields["output_lower"];
  const std::span upper = fields["output_upper"];
  for (int output = 0; output < 3; ++output) {
    double c[3] = {};
    c[output] = -1;
    lower[output] = -top(run, fields, c);
    c[output] = 1;
    upper[output] = top(run, fields, c);
  }
  if (!fields["hidden_lower"].empty()) { // The outputs are the one linear layer.
    std::ranges::copy(lower, fields["hidden_lower"].begin());
    std::ranges::copy(upper, fields["hidden_upper"].begin());
  }
  const std::span slopes = fields["slopes"];
  for (int64_t row = 0; row < std::min(run.option("forms"), kMostRows); ++row) {
    const double *c = &fields["objective"][3 * row];
    fields["bounds"][row] = top(run, fields, c);
    if (2 * row < std::ssize(slopes)) {
      slopes[2 * row] = run.steepness * (c[0] - c[2]);
      slopes[2 * row + 1] = run.steepness * c[1];
    }
  }
}

template <size_t Program>
void bound(const approx_call *call) {
  auto &mock = *static_cast<BoundsModule *>(const_cast<void *>(call->constants));
  const approx_signature &signature = kSignatures[Program / 2];
  for (int64_t query = 0; query < call->queries; ++query) {
    const Fields fields{signature, *call, query};
    const std::span center = fields["center"];
    const std::span radii = fields["radius"];
    Run run{kNames[Program], {center[0], center[1]}, {radii[0], radii[1]}, {}, call};
    for (const approx_field &field : std::span(signature.arguments, signature.argument_count))
      if (field.element == APPROX_INTEGER)
        run.integers[field.name] = fields.integer(field.name);
    if (mock.hook)
      mock.hook(run);
    if (run.progress == APPROX_FINISHED)
      writeResults(run, fields);
    call->outcomes[query] = {run.progress, 0, 0, 0};
    const std::scoped_lock lock(mock.mutex);
    mock.runs.push_back(std::move(run));
  }
}

void gradient(const approx_call *call) {
  for (int64_t query = 0; query < call->queries; ++query) {
    const Fields fields{kGradient, *call, query};
    const std::span x = fields["input"];
    const std::span c = fields["form"];
    std::ranges::copy(std::array{x[0], x[1], -x[0]}, fields["output"].begin());
    std::ranges::copy(std::array{c[0] - c[2], c[1]}, fields["gradient"].begin());
    call->outcomes[query] = {APPROX_FINISHED, 0, 0, 0};
  }
}

template <size_t... Programs>
std::vector<approx_program> boundsPrograms(std::index_sequence<Programs...>) {
  return {{kNames[Programs], kSignatures[Programs / 2], 4096, 1 << 20, 1, bound<Programs>, 0, 1,
           nullptr, 0}...};
}

} // namespace

BoundsModule::BoundsModule()
    : programs(boundsPrograms(std::make_index_sequence<std::size(kNames)>())), module(base.module) {
  programs.push_back(base.programs[0]);
  programs.push_back({"gradient", kGradient, 4096, 12, 1, gradient, 0, 1, nullptr, 0});
  module.constants = this;
  module.programs = programs.data();
  module.program_count = std::ssize(programs);
}

} // namespace approx::mock
