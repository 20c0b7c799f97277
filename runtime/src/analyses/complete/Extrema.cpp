// The true minimum and maximum of each output, or of each row of an objective.
#include "analyses/complete/Complete.h"
#include "analyses/complete/FirstBounds.h"
#include "analyses/complete/Optimum.h"

#include <deque>

namespace approx::runtime {
namespace {

using namespace verify;

/// The maximum of `sign` times a row.
class Extremum final : public Optimum {
public:
  Extremum(const approx_bounds_request &request, int64_t query, int32_t row, double sign,
           double bound)
      : Optimum(query, bound), request(request), row(row), sign(sign) {}

  void attack(Ascent &ascent) override {
    const Ends ends = endsOf(request.region, query);
    climb(ascent, ends, Ascent::kRoaming);
    refine(ascent, ends);
    settle();
  }

private:
  double tolerance() const override {
    return request.tolerance > 0 ? request.tolerance : kDefaultTolerance;
  }

  Form form() const {
    return request.target == APPROX_TARGET_OBJECTIVE ? formOf(request.objective, row, sign)
                                                     : Form{{true, row, {sign}}};
  }

  Problem problemAt(double threshold) const override {
    return problemOver(request.region, query, std::array{form()}, threshold);
  }

  void improve(Ascent &ascent, const Witness &witness, double threshold) override {
    const Ends ends = endsOf(request.region, query);
    offer(witness.input, std::max(threshold, ascent.confirm(ends, form(), witness.input).value));
    refine(ascent, ends);
  }

  void learnFrom(Ascent &ascent, const std::vector<double> &nearest) override {
    const Ends ends = endsOf(request.region, query);
    Reached reached = ascent.confirm(ends, form(), nearest);
    offer(std::move(reached.point), reached.value);
    refine(ascent, ends);
  }

  void refine(Ascent &ascent, const Ends &ends) {
    constexpr Ascent::Effort kRefining{1, 96, 0.03, 1e-8};
    if (!point.empty() && !settle())
      climb(ascent, ends, kRefining);
  }

  void climb(Ascent &ascent, const Ends &ends, Ascent::Effort effort) {
    Reached reached = ascent.climb(ends, form(), point, effort, {.value = bound - tolerance() / 2});
    offer(std::move(reached.point), reached.value);
  }

  const approx_bounds_request &request;
  const int32_t row;
  const double sign;
};

/// The lower or the upper ends of one query's rows.
struct Side {
  std::vector<double> attained;
  std::vector<double> points;

  void add(const Extremum &extremum, double sign, int64_t inputs) {
    attained.push_back(sign * extremum.attained + 0);
    points.insert(points.end(), extremum.point.begin(), extremum.point.end());
    points.resize(attained.size() * inputs, NAN);
  }
};

} // namespace

void findExtrema(approx_verifier &verifier, const approx_bounds_request &request, int64_t queries,
                 const approx_options &options, const Deliver<approx_bounds_batch> &deliver) {
  const int64_t inputs = verifier.module.input_size;
  const bool hasObjective = request.target == APPROX_TARGET_OBJECTIVE;
  const int64_t rows = hasObjective ? request.objective.rows : verifier.module.output_size;
  if (hasObjective)
    checkSearchable(request.objective, "objective");
  const int64_t bytesOfRow = 2 * (sizeof(Extremum) + 64 + 2 * inputs * sizeof(double));
  Rounds rounds(verifier, request.effort, options, queries, 256 + rows * bytesOfRow, 1);
  std::vector<FirstBounds> all = boundFirst(verifier, request, rounds);

  std::deque<Extremum> extrema;
  std::vector<Inquiry *> inquiries;
  for (int64_t query = rounds.shard.first; const FirstBounds &bounds : all) {
    for (int32_t row = 0; row < rows; ++row) {
      inquiries.push_back(&extrema.emplace_back(request, query, row, -1, -bounds.lower[row]));
      inquiries.push_back(&extrema.emplace_back(request, query, row, 1, bounds.upper[row]));
    }
    ++query;
  }

  auto next = extrema.begin();
  rounds.run(inquiries, [&](int64_t query, const Conclusion &conclusion) {
    FirstBounds &bounds = all[query - rounds.shard.first];
    Side least;
    Side most;
    for (int64_t row = 0; row < rows; ++row, next += 2) {
      bounds.lower[row] = 0 - next[0].bound;
      bounds.upper[row] = next[1].bound;
      least.add(next[0], -1, inputs);
      most.add(next[1], 1, inputs);
    }
    const approx_bounds_findings findings{least.attained.data(),
                                          most.attained.data(),
                                          least.points.data(),
                                          most.points.data(),
                                          nullptr,
                                          0,
                                          conclusion.progress};
    deliver(bounds.result(query, conclusion.ending, findings));
  });
}

} // namespace approx::runtime
