// Whether each query's label wins at its centre, and throughout its region.
#include "analyses/complete/Complete.h"
#include "analyses/complete/FirstBounds.h"
#include "spec/Region.h"
#include "support/Rows.h"

#include <deque>

namespace approx::runtime {
namespace {

using namespace verify;

class Robustness final : public Inquiry {
public:
  Robustness(const approx_bounds_request &request, int64_t query)
      : Inquiry(query), request(request) {}

  /// Where the label loses at the centre, that is a counterexample.
  void classify(Ascent &ascent, int64_t inputs) {
    std::vector<double> center(inputs);
    writeCenter(request.region, query, center);
    const std::vector<double> outputs = ascent.evaluate(center);
    if (outputs.empty())
      return;
    const int64_t predicted = std::ranges::max_element(outputs) - outputs.begin();
    const int64_t label = request.target == APPROX_TARGET_LABEL
                              ? static_cast<int64_t>(valueAt(request.labels, query, 0))
                              : predicted;
    isCorrect = predicted == label && !std::isnan(outputs[label]);
    if (predicted != label)
      offer(ascent.confirm(endsOf(request.region, query), leadOf(predicted, label), center));
  }

  void begin(FirstBounds first) {
    bounds = std::move(first);
    if (bounds.verified)
      ending = APPROX_ENDING_DONE;
    else if (bounds.label < 0) // The call was stopped before it was predicted.
      ending = bounds.batch.common.ending;
  }

  void attack(Ascent &ascent) override {
    constexpr size_t kMostRivals = 3;
    if (bounds.verified || bounds.label < 0 || counterexample.comfort >= 1)
      return;
    const Ends ends = endsOf(request.region, query);
    const std::vector<Form> leads = openLeads();
    for (size_t k = 0; k < std::min(leads.size(), kMostRivals) && counterexample.comfort < 1; ++k)
      offer(ascent.climb(ends, leads[k], {}, Ascent::kRoaming, {.comfort = 2}));
  }

  void search(Turn &turn) override {
    const Decision decision = turn.decide(problemOver(request.region, query, openLeads(), 0));
    if (decision.witness) {
      counterexample.point = decision.witness->input;
    } else if (decision.verdict == APPROX_VERDICT_UNSAT) {
      bounds.verified = true;
      for (double &lower : bounds.lower)
        lower = std::max(lower, 0.0);
    }
    if (!wasCutShort(decision))
      ending = decision.common.ending;
  }

  FirstBounds bounds;
  bool isCorrect = false;
  Reached counterexample;

private:
  void offer(Reached reached) {
    if (reached.value > 0 && reached.comfort > counterexample.comfort) {
      counterexample = std::move(reached);
      ending = APPROX_ENDING_DONE;
    }
  }

  /// Of the rivals whose margins are not proved, the least margin first.
  std::vector<Form> openLeads() const {
    std::vector<int64_t> rivals = rivalsOf(bounds.label, std::ssize(bounds.lower) + 1);
    const auto margin = [&](int64_t rival) { return bounds.lower[rival - (rival > bounds.label)]; };
    std::erase_if(rivals, [&](int64_t rival) { return margin(rival) > 0; });
    std::ranges::stable_sort(rivals, {}, margin);
    std::vector<Form> leads;
    leads.reserve(rivals.size());
    for (const int64_t rival : rivals)
      leads.push_back(leadOf(rival, bounds.label));
    return leads;
  }

  const approx_bounds_request &request;
};

} // namespace

void decideLabels(approx_verifier &verifier, const approx_bounds_request &request, int64_t queries,
                  const approx_options &options, const Deliver<approx_bounds_batch> &deliver) {
  const approx_module &module = verifier.module;
  const int64_t numbers = module.input_size + 2 * module.output_size;
  Rounds rounds(verifier, request.effort, options, queries,
                2 * sizeof(Robustness) + numbers * sizeof(double), module.output_size - 1);
  std::deque<Robustness> all;
  std::vector<Inquiry *> inquiries;
  for (int64_t query = rounds.shard.first; query < rounds.shard.end; ++query)
    inquiries.push_back(&all.emplace_back(request, query));
  // This is quick and comes first, so that a call that is cut short still has the clean accuracy.
  rounds.forEach(std::ssize(all),
                 [&](Ascent &ascent, int64_t i) { all[i].classify(ascent, module.input_size); });
  for (size_t i = 0; FirstBounds &first : boundFirst(verifier, request, rounds))
    all[i++].begin(std::move(first));

  rounds.run(inquiries, [&](int64_t query, const Conclusion &conclusion) {
    const Robustness &answer = all[query - rounds.shard.first];
    const std::vector<double> &point = answer.counterexample.point;
    approx_bounds_findings findings{};
    findings.witness = point.empty() ? nullptr : point.data();
    findings.correct = answer.isCorrect;
    findings.search = conclusion.progress;
    deliver(answer.bounds.result(query, conclusion.ending, findings));
  });
}

} // namespace approx::runtime
