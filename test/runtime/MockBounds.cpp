#include "MockBounds.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace approx::mock {
namespace {

constexpr int64_t kArguments = 4 + APPROX_BOUNDS_OPTIONS;
constexpr int64_t kMostRows = 32;
constexpr const char *kNames[] = {
    "ibp.f32",      "ibp.f64",   "ibp-objective.f32", "ibp-objective.f64", "zonotope.f32",
    "zonotope.f64", "crown.f32", "crown.f64",         "alpha-crown.f32",   "alpha-crown.f64"};

constexpr int64_t resultSize(size_t program) { return 6 + (program < 2 ? 0 : kMostRows); }

/// The largest value of c . y over the run's region.
double top(const Run &run, const double *c) {
  const double slopes[] = {c[0] - c[2], c[1]};
  const double ball = run.looseness * run.option(APPROX_BOUNDS_BALL);
  const double low = ball == 0 ? run.option(APPROX_BOUNDS_LOW) : -HUGE_VAL;
  const double high = ball == 0 ? run.option(APPROX_BOUNDS_HIGH) : HUGE_VAL;
  double sum = run.rounding;
  for (int i = 0; i < 2; ++i)
    sum += slopes[i] *
           std::clamp(run.record[i] + std::copysign(run.looseness * run.record[2 + i], slopes[i]),
                      low, high);
  return sum + ball * (run.option(APPROX_BOUNDS_NORM) == 1
                           ? std::max(std::abs(slopes[0]), std::abs(slopes[1]))
                           : std::hypot(slopes[0], slopes[1]));
}

void writeResults(const Run &run, double *results) {
  for (int output = 0; output < 3; ++output) {
    double c[3] = {};
    c[output] = -1;
    results[output] = -top(run, c);
    c[output] = 1;
    results[3 + output] = top(run, c);
  }
  const auto rows = static_cast<int64_t>(run.option(APPROX_BOUNDS_ROWS));
  for (int64_t row = 0; row < std::min(rows, kMostRows); ++row) {
    const double *c = &run.record.at(kArguments + 3 * row);
    results[6 + row] = top(run, c);
    if (2 * row < run.call->extra_results) {
      results[6 + kMostRows + 2 * row] = run.steepness * (c[0] - c[2]);
      results[7 + kMostRows + 2 * row] = run.steepness * c[1];
    }
  }
}

template <size_t Program>
void bound(const approx_call *call) {
  auto &mock = *static_cast<BoundsModule *>(const_cast<void *>(call->constants));
  const int64_t size = kArguments + call->extra_arguments;
  for (int64_t query = 0; query < call->queries; ++query) {
    const double *record = call->arguments + query * size;
    Run run{kNames[Program], {record, record + size}, call};
    if (mock.hook)
      mock.hook(run);
    if (run.progress == APPROX_FINISHED)
      writeResults(run, call->results + query * (resultSize(Program) + call->extra_results));
    call->outcomes[query] = {run.progress, 0, 0, 0};
    const std::scoped_lock lock(mock.mutex);
    mock.runs.push_back(std::move(run));
  }
}

void gradient(const approx_call *call) {
  for (int64_t query = 0; query < call->queries; ++query) {
    const double *x = call->arguments + 5 * query;
    const double results[] = {x[0], x[1], -x[0], x[2] - x[4], x[3]};
    std::ranges::copy(results, call->results + 5 * query);
    call->outcomes[query] = {APPROX_FINISHED, 0, 0, 0};
  }
}

template <size_t... Programs>
std::vector<approx_program> boundsPrograms(std::index_sequence<Programs...>) {
  return {{kNames[Programs], kArguments, resultSize(Programs), 4096, 1 << 20, 1, bound<Programs>, 0,
           1, nullptr, 0}...};
}

} // namespace

BoundsModule::BoundsModule()
    : programs(boundsPrograms(std::make_index_sequence<std::size(kNames)>())), module(base.module) {
  programs.push_back(base.programs[0]);
  programs.push_back({"gradient", 5, 5, 4096, 12, 1, gradient, 0, 1, nullptr, 0});
  module.constants = this;
  module.programs = programs.data();
  module.program_count = std::ssize(programs);
}

} // namespace approx::mock
