#include "analyses/probability/Ledger.h"

namespace approx::runtime::probability {
namespace {

constexpr Mass kWhole = Mass{1} << 62;

} // namespace

Mass toMass(double probability) { return static_cast<Mass>(probability * 0x1p62); }

double toProbability(Mass mass) {
  const auto nearest = static_cast<double>(mass);
  return (static_cast<Mass>(nearest) > mass ? stepDown(nearest) : nearest) * 0x1p-62;
}

void exchangeMasses(std::span<OpenEvent> totals, std::span<const OpenEvent> before,
                    std::span<const OpenEvent> after) {
  for (const auto &[entries, sign] : {std::pair(before, -1), {after, 1}})
    for (const OpenEvent &entry : entries) {
      OpenEvent &total = *std::ranges::lower_bound(totals, entry.event, {}, &OpenEvent::event);
      total.holds += sign * entry.holds;
      total.fails += sign * entry.fails;
    }
}

Ledger::Ledger(const ProbabilityProblem &problem, int64_t query, int64_t label, bool isMapped)
    : input(problem.inputOf(query)), query(query), label(label), problem(problem),
      totals(problem.events()), narrow(problem.events()), wide(problem.events()),
      open(static_cast<double>(problem.events())) {
  found.lower.assign(problem.events(), 0);
  found.upper.assign(problem.events(), 1);
  found.label = label;
  for (int32_t event = 0; event < problem.events(); ++event)
    totals[event].event = event;
  if (isMapped && input.axes() >= 2)
    found.maps.assign(std::min(problem.events(), kMappedEvents), Map(input.whole()));
}

bool Ledger::replace(std::span<const OpenEvent> before, std::span<const OpenEvent> after,
                     int64_t bounds) {
  const std::scoped_lock lock(mutex);
  found.runs = bounded += bounds;
  exchangeMasses(totals, before, after);
  for (const OpenEvent &entry : after) {
    const OpenEvent &total = totals[entry.event];
    double &lower = found.lower[entry.event];
    double &upper = found.upper[entry.event];
    const Mass possible = kWhole - total.fails;
    const double below = toProbability(possible);
    open -= upper - lower;
    lower = std::max(lower, toProbability(total.holds));
    upper = std::min(upper, toMass(below) < possible ? stepUp(below) : below);
    open += upper - lower;
    if (lower > upper)
      throw brokenModule("proved that an event both holds and fails");
    if (upper - lower <= problem.request.width && !narrow[entry.event].exchange(true))
      --wide;
  }
  watchForStall();
  return (isAnswered() || isStalled) && !over.exchange(true);
}

bool Ledger::isAnswered() const {
  return wide == 0 || problem.verdictOn(found.lower, found.upper) != APPROX_UNKNOWN;
}

// Halving never decides an output that stays at its threshold, and with many axes it gains nothing.
void Ledger::watchForStall() {
  constexpr double kShareLeft = 0.99;
  constexpr int64_t kGrowth = 8;
  if (open < openToBeat) {
    openToBeat = kShareLeft * open;
    runsAtGain = found.runs;
  }
  isStalled |= found.runs > kGrowth * runsAtGain + patience;
}

void Ledger::paint(int64_t event, const Box &box,
                   const std::function<approx_truth(const Box &)> &truthOn) {
  const std::scoped_lock lock(mutex);
  found.maps[event].paint(box, truthOn);
}

Estimate Ledger::close(approx_ending stop) {
  found.violations = violations.close();
  found.matches = matches.close();
  const bool wasStopped = !over && stop != APPROX_ENDING_DONE;
  const approx_ending shortfall = lacksMemory ? APPROX_ENDING_MEMORY : APPROX_ENDING_STALLED;
  found.common.query = query;
  found.common.ending = isAnswered() ? APPROX_ENDING_DONE : wasStopped ? stop : shortfall;
  return std::move(found);
}

} // namespace approx::runtime::probability
