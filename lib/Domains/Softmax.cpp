// Log-sum-exp and log-softmax. Each group's largest score is taken off first, so no exponential
// overflows, and a score that a mask has made vast does no harm to the others.
#include "Sums.h"

#include "approx/Activations/Elementary.h"
#include "approx/Dialect/Net/Partials.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::softmax {
namespace {

using Enclosures = SmallVector<Enclosure>;

/// Moves between the grid of the scores and that of their groups.
struct Groups {
  Groups(Builder &builder, ElementsAttr members, Value scores, Shape shape)
      : builder(builder), members(members), grid(abstract::gridOf(scores)),
        own{shape, grid.element},
        rows(makeTable(builder.getContext(), {grid.neurons()}, net::groupOfEach(members))) {}

  Buffers largest(Value plane) const {
    return {{kernel::gather(builder, plane, members, own, /*largest=*/true)}, {}};
  }
  SmallVector<Enclosed> sums(function_ref<Enclosures(Body &)> formulas) const {
    return sumsOver(builder, grid, members, own, formulas);
  }
  /// Gives each score its group's.
  Buffers spread(const Buffers &ofGroups) const { return gathered(builder, ofGroups, rows, grid); }

  Builder &builder;
  ElementsAttr members;
  Grid grid;
  Grid own;
  ElementsAttr rows;
};

Expr numberOf(const Body &body, const Buffers &value) { return body.get(value.planes[0]); }

/// Where all scores are at one end of their boxes, the sum of exp(score) is
/// exp(top) (count + rest). `count` scores equal `top`, so `rest` is accurate however small it is.
class Corner {
public:
  /// `end` is a plane of `scores`.
  Corner(const Groups &groups, const Enclosed &scores, size_t end)
      : scores(scores), end(end), top(groups.largest(scores.planes[end])),
        topOfEach(groups.spread(top)) {
    const SmallVector<Enclosed> sums = groups.sums([&](Body &body) {
      const Enclosure score = enclosureIn(body, scores);
      const Expr counts = select(isTop(body), body.constant(1), 0);
      return Enclosures{
          Enclosure::estimate(select(isDefined({score.lower, score.upper}), counts, NAN)),
          select(isTop(body), score.like(0), share(body))};
    });
    count = sums[0];
    rest = sums[1];
  }

  /// On the grid of the groups. Nothing is known if a score may be undefined.
  Enclosure logSumExp(const Body &body) const {
    return given(numberOf(body, top)) + log(given(numberOf(body, count)) + enclosureIn(body, rest));
  }

  /// The same, for use on the grid of the scores.
  Corner spread(const Groups &groups) const {
    Corner each = *this;
    each.count = groups.spread(count);
    each.rest = groups.spread(rest);
    return each;
  }

  Expr areAllDefined(const Body &body) const { return numberOf(body, count) >= 0; }

  /// The log-softmax of this neuron if it is `own`, and its rivals are at this corner.
  Enclosure logSoftmax(const Body &body, Expr own) const {
    const Expr ties = numberOf(body, count);
    const Enclosure below = enclosureIn(body, rest);
    const Enclosure others =
        select(isTop(body), select(equals(ties, 1), below, given(ties - 1) + below),
               given(ties) + (below - share(body)));
    return -softplus(log(within(others, 0, kInfinity)) +
                     (given(numberOf(body, topOfEach)) - given(own)));
  }

  Expr scoreIn(const Body &body) const {
    const Enclosure x = enclosureIn(body, scores);
    return end == 0 ? x.lower : x.upper;
  }

private:
  Enclosure given(Expr x) const {
    return scores.planes.size() == 1 ? Enclosure::estimate(x) : Enclosure::exactly(x);
  }
  Expr isTop(const Body &body) const { return equals(scoreIn(body), numberOf(body, topOfEach)); }
  Enclosure share(const Body &body) const {
    return exp(given(scoreIn(body)) - given(numberOf(body, topOfEach)));
  }

  Enclosed scores;
  size_t end;
  Buffers top, topOfEach, count;
  Enclosed rest;
};

/// With the ends that are not finite as NaNs, which no `largest` takes.
Enclosed checked(const Groups &groups, const Buffers &scores) {
  return enclosed(groups.builder, groups.grid,
                  [&](Body &body) { return enclosureIn(body, scores); });
}

/// One score's box, less the largest upper bound of its group.
struct Shifted {
  Enclosure low, high;
  /// Whether it alone has that bound.
  Expr leads;

  /// About the mean of exp over the box, which is the slope of its chord.
  Expr mean() const {
    const Expr width = high.upper - low.lower;
    return exp(Enclosure::estimate(high.lower)).lower *
           (-expm1(Enclosure::estimate(-width)).lower / width);
  }
  Enclosure end(size_t which) const { return which == 0 ? low : high; }
};

} // namespace

Buffers logSumExp(Builder &builder, abstract::LogSumExpOp op, const Buffers &scores) {
  const Groups groups(builder, op.getGroups(), op.getScores(), abstract::gridOf(op));
  const Enclosed x = checked(groups, scores);
  const Corner low(groups, x, 0);
  if (x.planes.size() == 1)
    return enclosed(builder, groups.own, [&](Body &body) { return low.logSumExp(body); });
  const Corner high(groups, x, 1);
  return enclosed(builder, groups.own, [&](Body &body) {
    return Enclosure{low.logSumExp(body).lower, high.logSumExp(body).upper};
  });
}

Buffers logSoftmax(Builder &builder, abstract::LogSoftmaxOp op, const Buffers &scores,
                   bool isAlwaysDefined) {
  const Groups groups(builder, op.getGroups(), op.getScores(),
                      {1, op.getGroups().getShapedType().getDimSize(0)});
  const Enclosed x = checked(groups, scores);
  const Corner low = Corner(groups, x, 0).spread(groups);
  if (x.planes.size() == 1)
    return enclosed(builder, groups.grid,
                    [&](Body &body) { return low.logSoftmax(body, low.scoreIn(body)); });
  const Corner high = Corner(groups, x, 1).spread(groups);
  return enclosed(builder, groups.grid, [&](Body &body) {
    const Enclosure y{high.logSoftmax(body, low.scoreIn(body)).lower,
                      low.logSoftmax(body, high.scoreIn(body)).upper};
    if (isAlwaysDefined)
      return y;
    return select(low.areAllDefined(body), y, Enclosure::exactly(body.constant(NAN)));
  });
}

// Let t be the scores less their largest upper bound, L their log-sum-exp, and q any weights that
// are not negative, with the sum s.
//
// Below: L >= q / s . t + the entropy of q / s, by Gibbs's inequality.
// Above: log Z <= log Y - 1 + Z / Y for any Y > 0, and exp(t) / Y - q t is largest at an end. That
// is loose for a score that far leads its group. But L - q . t is convex in it, so its two ends are
// taken one at a time, each with a Y of its own.
SmallVector<Buffers> linearise(Builder &builder, abstract::LineariseLogSumExpOp op,
                               const Buffers &scores) {
  const Groups groups(builder, op.getGroups(), op.getScores(), abstract::gridOf(op.getRemainder()));
  const double tiny = Rounding(groups.grid.element).tiny;
  const Buffers top = groups.largest(scores.planes[1]);
  const Buffers topOfEach = groups.spread(top);
  const auto isTop = [&](Body &body) {
    return equals(boundsIn(body, scores).upper, numberOf(body, topOfEach));
  };
  const Buffers ties = groups.sums([&](Body &body) {
    const Interval x = boundsIn(body, scores);
    return Enclosures{Enclosure::estimate(select(isFinite(x.lower) & isFinite(x.upper),
                                                 select(isTop(body), body.constant(1), 0), NAN))};
  })[0];
  const Buffers tiesOfEach = groups.spread(ties);
  const auto shifted = [&](Body &body) {
    const Interval x = boundsIn(body, scores);
    const Enclosure shift = Enclosure::exactly(numberOf(body, topOfEach));
    return Shifted{Enclosure::exactly(x.lower) - shift, Enclosure::exactly(x.upper) - shift,
                   isTop(body) & equals(numberOf(body, tiesOfEach), 1)};
  };

  // For each end of the leading score a Y, and then the sum of the means.
  const SmallVector<Enclosed> totals = groups.sums([&](Body &body) {
    const Shifted t = shifted(body);
    const Enclosure mean = Enclosure::estimate(t.mean());
    const auto at = [&](Enclosure end) {
      return select(t.leads, exp(Enclosure::estimate(end.lower)), mean);
    };
    return Enclosures{at(t.low), at(t.high), mean};
  });
  const auto totalsOfEach =
      llvm::map_to_vector(totals, [&](const Enclosed &total) { return groups.spread(total); });
  const auto level = [&](Body &body, const Buffers &total) {
    return Enclosure::exactly(max(numberOf(body, total), tiny));
  };
  const Buffers weights = kernel::map(builder, {groups.grid}, [&](Body &body) {
    const Shifted t = shifted(body);
    const Expr share = t.mean() / numberOf(body, totalsOfEach[2]);
    const Expr q = select(share > tiny, min(share, 1), 0);
    return Exprs{q, 0.25 * q * (1 - q) * min(t.high.upper - t.low.lower, 4)};
  });

  enum : size_t { kAbove, kSum = 2, kEntropy, kLeast };
  const SmallVector<Enclosed> sums = groups.sums([&](Body &body) {
    const Shifted t = shifted(body);
    const Enclosure q = Enclosure::exactly(numberOf(body, weights));
    Enclosures terms;
    for (const size_t which : {0, 1}) {
      const auto excess = [&](Enclosure end) {
        return exp(end) / level(body, totalsOfEach[which]) - q * end;
      };
      terms.push_back(select(t.leads, excess(t.end(which)), hull(excess(t.low), excess(t.high))));
    }
    terms.append({q, select(q.lower > 0, -(q * log(q)), q.like(0)), q * t.low});
    return terms;
  });
  const Buffers remainder = enclosed(builder, groups.own, [&](Body &body) {
    const auto above = [&](size_t which) {
      return (log(level(body, totals[which])) - 1 + enclosureIn(body, sums[kAbove + which])).upper;
    };
    const Enclosure sum = enclosureIn(body, sums[kSum]);
    const Enclosure product{enclosureIn(body, sums[kLeast]).lower, body.constant(0)};
    const Enclosure below =
        enclosureIn(body, sums[kEntropy]) / sum + log(sum) + (1 / sum - 1) * product;
    const Enclosure ofShift = Enclosure::exactly(numberOf(body, top)) * (1 - sum);
    return select(numberOf(body, ties) > 0,
                  Enclosure{below.lower, most(above(0), above(1))} + ofShift,
                  Enclosure::exactly(body.constant(NAN)));
  });
  return {weights, remainder};
}

} // namespace approx::softmax
