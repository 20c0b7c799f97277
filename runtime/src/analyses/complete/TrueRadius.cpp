// The distance from each centre to the nearest input at which its label does not win.
#include "analyses/complete/Complete.h"
#include "analyses/complete/Optimum.h"
#include "analyses/radius/Balls.h"
#include "numeric/Environment.h"
#include "numeric/Norm.h"
#include "support/Rows.h"

#include <deque>

namespace approx::runtime {
namespace {

using namespace verify;

/// The maximum, over counterexamples, of the negative of their distance.
class TrueRadius final : public Optimum {
public:
  /// It goes on from the answer of another method.
  TrueRadius(const approx_radius_request &request, const approx_module &module,
             const approx_radius_result &first)
      : Optimum(first.common.query, -first.lower), request(request), outputs(module.output_size),
        first(first), ceiling(largestRadius(request, query)) {
    if (first.witness)
      offer({first.witness, first.witness + module.input_size}, -first.upper);
    if (first.verified)
      settle();
    else if (first.common.ending != APPROX_ENDING_DONE)
      ending = first.common.ending;
    else // The radius is 0, unless the label wins at the centre by less than rounding can show.
      ending = first.upper <= share() ? APPROX_ENDING_DONE : APPROX_ENDING_STALLED;
  }

  void attack(Ascent &ascent) override {
    if (ending || point.empty())
      return;
    approach(ascent, 1);
    settle();
  }

  approx_radius_result result(const Conclusion &conclusion) const {
    approx_radius_result result = first;
    result.common.ending = conclusion.ending;
    result.common.method = first.precision == 0 ? "none" : kCompleteName;
    result.lower = 0 - bound;
    result.upper = 0 - attained;
    result.witness = point.empty() ? nullptr : point.data();
    result.runs += searches;
    result.search = conclusion.progress;
    return result;
  }

private:
  double share() const { return request.tolerance > 0 ? request.tolerance : kDefaultTolerance; }

  /// It is met both as a share of the radius, as with other methods, and as a distance.
  double tolerance() const override { return share() * std::min(1.0, -attained / (1 + share())); }

  double floor() const override { return -ceiling; }

  double blindThreshold() const override {
    constexpr double kFirstRadius = 0x1p-20;
    return std::max(floor(), std::min(2 * bound, -kFirstRadius));
  }

  std::vector<int64_t> rivals() const {
    return first.rival >= 0 ? std::vector{first.rival} : rivalsOf(first.label, outputs);
  }

  Problem problemAt(double threshold) const override {
    std::vector<Form> leads;
    for (const int64_t rival : rivals())
      leads.push_back(leadOf(rival, first.label));
    const double radius = -threshold;
    return problemOver(ballsOf(request, radius), query, leads, 0);
  }

  void improve(Ascent &ascent, const Witness &witness, double /*threshold*/) override {
    offerCounterexample(witness.input);
    approach(ascent, witness.comfort >= 1 ? 1 : 0);
  }

  void offerCounterexample(const std::vector<double> &found) {
    std::vector<double> center(found.size());
    copyRow(request.center, query, center);
    offer(found, -distanceUp(APPROX_NORM_INF, found, center));
  }

  /// Bisects for the least radius within which an ascent finds a counterexample of that comfort.
  void approach(Ascent &ascent, double comfort) {
    constexpr int kMostProbes = 24;
    constexpr Ascent::Effort kProbing{1, 32, 0.1, 1e-4};
    const std::vector<double> values = ascent.evaluate(point);
    if (values.empty())
      return;
    const Form lead = leadOf(
        std::ranges::max(rivals(), {}, [&](int64_t rival) { return values[rival]; }), first.label);
    double failed = -bound;
    for (int probe = 0; probe < kMostProbes && -attained - failed > tolerance() / 8; ++probe) {
      const double radius = (failed - attained) / 2;
      const Reached reached = ascent.climb(endsOf(ballsOf(request, radius), query), lead, point,
                                           kProbing, {.comfort = comfort + 0.1});
      if (reached.value > 0 && reached.comfort >= comfort)
        offerCounterexample(reached.point);
      else
        failed = radius;
    }
  }

  const approx_radius_request &request;
  const int64_t outputs;
  const approx_radius_result first; ///< Its witness and its method are gone.
  const double ceiling;
};

} // namespace

void findTrueRadii(approx_verifier &verifier, const approx_radius_request &request, int64_t queries,
                   const approx_options &options, const Deliver<approx_radius_result> &deliver) {
  if (request.stationary)
    throw badInput("method: finds no stationary points. Use one that bounds derivatives");
  const double zero = 0;
  checkSearchable(ballsOf(request, zero));
  Rounds rounds(verifier, request.effort, options, queries,
                2 * sizeof(TrueRadius) + verifier.module.input_size * sizeof(double),
                verifier.module.output_size - 1);
  approx_radius_request byBounds = request;
  byBounds.effort = {};
  std::deque<TrueRadius> all;
  std::vector<Inquiry *> inquiries;
  driveRadius(verifier, byBounds, rounds.optionsLeft(), [&](const approx_radius_result &first) {
    const DefaultEnvironment environment;
    inquiries.push_back(&all.emplace_back(request, verifier.module, first));
  });
  rounds.run(inquiries, [&](int64_t query, const Conclusion &conclusion) {
    deliver(all[query - rounds.shard.first].result(conclusion));
  });
}

} // namespace approx::runtime
