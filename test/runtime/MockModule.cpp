#include "MockModule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

namespace approx::mock {
namespace {

constexpr int64_t kLeastWorkspace = 4096;

constexpr approx_field kInput[] = {reals("input", 2)};
constexpr approx_field kOutput[] = {reals("output", 3)};
constexpr approx_field kStretch[] = {reals("from", 2), reals("to", 2), reals("threshold", 3),
                                     reals("begin"),   reals("end"),   integer("pivot")};
constexpr approx_signature kEval = signatureOf(kInput, kOutput);
constexpr approx_signature kSegment = signatureOf(kStretch);

std::array<double, 3> outputsAt(double a, double b) { return {a, b, -a}; }

void eval(const approx_call *call) {
  for (int64_t query = 0; query < call->queries; ++query) {
    const Fields fields{kEval, *call, query};
    std::ranges::copy(outputsAt(fields["input"][0], fields["input"][1]), fields["output"].begin());
    call->outcomes[query] = {APPROX_FINISHED, 0, 0, kLeastWorkspace};
  }
}

std::array<double, 3> marginsAt(const Fields &fields, double t) {
  const std::span from = fields["from"];
  const std::span to = fields["to"];
  const std::span threshold = fields["threshold"];
  const auto y = outputsAt(from[0] + t * (to[0] - from[0]), from[1] + t * (to[1] - from[1]));
  const double pivot = fields.integer("pivot") < 0 ? 0 : y.at(fields.integer("pivot"));
  return {y[0] - threshold[0] - pivot, y[1] - threshold[1] - pivot, y[2] - threshold[2] - pivot};
}

double lengthOf(const Fields &fields) { return fields["end"][0] - fields["begin"][0]; }

/// Newest first, since the runtime may assume no order.
std::vector<approx_event> togglesOf(const Fields &fields, const Behaviour &behaviour) {
  const double radius = behaviour.fixedRadius + behaviour.radiusPerLength * lengthOf(fields);
  const auto first = marginsAt(fields, fields["begin"][0]);
  const auto last = marginsAt(fields, fields["end"][0]);
  std::vector<approx_event> toggles(2 * behaviour.idleToggles, {0.5, 0, APPROX_MARGIN_POSITIVE});
  for (int32_t output = 0; output < 3; ++output)
    for (const int32_t track : {APPROX_MARGIN_POSITIVE, APPROX_MARGIN_NOT_POSITIVE}) {
      const double before = track * first[output] - radius;
      const double after = track * last[output] - radius;
      if ((before > 0) != (after > 0))
        toggles.push_back({before / (before - after), output, track});
      if (before > 0)
        toggles.push_back({0, output, track});
    }
  return toggles;
}

approx_outcome runStretch(const approx_call &call, const Fields &fields, approx_event *events) {
  const auto &behaviour = *static_cast<const Behaviour *>(call.constants);
  if (behaviour.beforeRun && !behaviour.beforeRun(call, fields["begin"][0], fields["end"][0]))
    return {APPROX_STOPPED, 0, 0, 0};
  const int64_t needed = kLeastWorkspace + behaviour.fixedBytes +
                         static_cast<int64_t>(behaviour.bytesPerLength * lengthOf(fields));
  if (needed > call.workspace_size)
    return {APPROX_WORKSPACE_FULL, 0, 0, needed};
  std::memset(call.workspace, 1, needed);

  const std::vector<approx_event> toggles = togglesOf(fields, behaviour);
  if (std::ssize(toggles) > call.event_capacity)
    return {APPROX_EVENTS_FULL, std::ssize(toggles), 0, needed};
  std::copy(toggles.begin(), toggles.end(), events);
  approx_outcome outcome{APPROX_FINISHED, std::ssize(toggles), 0, needed};
  if (behaviour.afterRun)
    behaviour.afterRun(events, outcome);
  return outcome;
}

void segment(const approx_call *call) {
  for (int64_t query = 0; query < call->queries; ++query)
    call->outcomes[query] =
        runStretch(*call, {kSegment, *call, query}, call->events + query * call->event_capacity);
}

} // namespace

std::span<double> Fields::operator[](std::string_view name) const {
  const auto find = [&](const approx_field *fields, int64_t count, const approx_buffer *buffers) {
    for (int64_t i = 0; i < count; ++i)
      if (fields[i].name == name)
        return std::span(static_cast<double *>(buffers[i].data) + query * buffers[i].stride,
                         fields[i].size * (fields[i].has_rows ? buffers[i].rows : 1));
    return std::span<double>();
  };
  const auto argument = find(signature.arguments, signature.argument_count, call.buffers.arguments);
  return argument.empty() ? find(signature.results, signature.result_count, call.buffers.results)
                          : argument;
}

int64_t Fields::integer(std::string_view name) const {
  return std::bit_cast<int64_t>((*this)[name].front());
}

Module::Module()
    : programs{
          {"eval", kEval, kLeastWorkspace, 6, 1, eval, sizeof behaviour, 1, nullptr, 0},
          {"segment", kSegment, kLeastWorkspace, 12, 2, segment, sizeof behaviour, 1, nullptr, 0}},
      module{APPROX_MODULE_VERSION,
             R"({"models": ["mock.onnx"], "inputs": [{"name": "x", "shape": [1, 2]}],
                 "outputs": [{"name": "y", "shape": [1, 3]}],
                 "layers": 1, "neurons": 3, "weights": 6})",
#if defined(__x86_64__)
             "x86-64",
#else
             "aarch64",
#endif
             2,
             3,
             &behaviour,
             sizeof behaviour,
             programs,
             2,
             nullptr,
             nullptr,
             0,
             0} {
}

bool waitForStop(const approx_call &call) {
  while (__atomic_load_n(call.stop, __ATOMIC_RELAXED) == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return false;
}

} // namespace approx::mock
