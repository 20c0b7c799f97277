#include "MockModule.h"

#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

namespace approx::mock {
namespace {

constexpr int64_t kLeastWorkspace = 4096;

std::array<double, 3> outputsAt(double a, double b) { return {a, b, -a}; }

void eval(const approx_call *call) {
  for (int64_t query = 0; query < call->queries; ++query) {
    const auto y = outputsAt(call->arguments[2 * query], call->arguments[2 * query + 1]);
    std::memcpy(call->results + 3 * query, y.data(), sizeof y);
    call->outcomes[query] = {APPROX_FINISHED, 0, 0, kLeastWorkspace};
  }
}

std::array<double, 3> marginsAt(const double *record, double t) {
  const auto y =
      outputsAt(record[0] + t * (record[2] - record[0]), record[1] + t * (record[3] - record[1]));
  const double pivot = record[9] < 0 ? 0 : y.at(static_cast<size_t>(record[9]));
  return {y[0] - record[4] - pivot, y[1] - record[5] - pivot, y[2] - record[6] - pivot};
}

/// Newest first, since the runtime may assume no order.
std::vector<approx_event> togglesOf(const double *record, const Behaviour &behaviour) {
  const double radius = behaviour.fixedRadius + behaviour.radiusPerLength * (record[8] - record[7]);
  const auto first = marginsAt(record, record[7]);
  const auto last = marginsAt(record, record[8]);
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

approx_outcome runStretch(const approx_call &call, const double *record, approx_event *events) {
  const auto &behaviour = *static_cast<const Behaviour *>(call.constants);
  if (behaviour.beforeRun && !behaviour.beforeRun(call, record[7], record[8]))
    return {APPROX_STOPPED, 0, 0, 0};
  const int64_t needed = kLeastWorkspace + behaviour.fixedBytes +
                         static_cast<int64_t>(behaviour.bytesPerLength * (record[8] - record[7]));
  if (needed > call.workspace_size)
    return {APPROX_WORKSPACE_FULL, 0, 0, needed};
  std::memset(call.workspace, 1, needed);

  const std::vector<approx_event> toggles = togglesOf(record, behaviour);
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
    call->outcomes[query] = runStretch(*call, call->arguments + 10 * query,
                                       call->events + query * call->event_capacity);
}

} // namespace

Module::Module()
    : programs{
          {"eval", 2, 3, kLeastWorkspace, 6, 1, eval, sizeof behaviour, 1, nullptr, 0},
          {"segment", 10, 0, kLeastWorkspace, 12, 2, segment, sizeof behaviour, 1, nullptr, 0}},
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
