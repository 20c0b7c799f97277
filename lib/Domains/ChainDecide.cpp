// Where in t a chain is provably on one side of a level.
#include "Chain.h"

#include "approx/module.h"

namespace approx::chain {
namespace {

constexpr std::array kTracks = {APPROX_MARGIN_POSITIVE, APPROX_MARGIN_NOT_POSITIVE};

/// What a neuron is compared with.
struct Levels {
  Expr radius;
  std::optional<Interval> given; ///< Without them, zero.

  /// The value beyond which the track's claim is proved at `walk`. It allows for the chain's
  /// radius, the walk's own error, and the error of placing a crossing. It only moves outwards.
  Expr at(approx_track track, const Walk &walk) const {
    const Expr doubt = (radius + (8 * kUnitRoundoff) * walk.effort) * kInflate;
    if (track == APPROX_MARGIN_POSITIVE)
      return given ? roundedUp(given->upper + doubt) : doubt;
    return given ? select(equals(doubt, 0), given->lower, roundedDown(given->lower - doubt))
                 : -doubt;
  }

  /// Subtracts before it compares, so that two infinities give a NaN and prove nothing.
  Expr isProved(approx_track track, const Walk &walk) const {
    const Expr excess = walk.value - at(track, walk);
    return track == APPROX_MARGIN_POSITIVE ? excess > 0 : excess <= 0;
  }
};

void report(Builder &builder, const Buffers &input, mlir::ElementsAttr order, bool hasLevels,
            double tag) {
  const Grid grid = kernel::gridOf(input.planes[0]);
  const Buffers toggles = kernel::map(builder, {grid, input.rows}, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    Levels levels{x.radius, {}};
    if (hasLevels)
      levels.given = {body.read("low", order), body.read("high", order)};
    const auto toggle = [&](Expr key, int track) {
      return Body::Row{key, body.constant(tag * track)};
    };
    Walk walk(x);
    for (const approx_track track : kTracks)
      body.emit(levels.isProved(track, walk), [&] { return toggle(walk.t, track); });

    walkToEnd(body, input, walk.state(), [&](Body::Row row) {
      const Walk next = walk.after(row);
      for (const approx_track track : kTracks)
        body.emit(levels.isProved(track, walk) ^ levels.isProved(track, next),
                  [&] { return toggle(walk.reaches(levels.at(track, next), row.key), track); });
      walk = next;
      return row.entry;
    });
    return Exprs();
  });
  kernel::ReportOp::create(builder, toggles.rows, order);
}

} // namespace

void decide(Builder &builder, abstract::DecideOp op, const Buffers &input) {
  report(builder, input, op.getOrder(), /*hasLevels=*/false, 1);
}

void compare(Builder &builder, abstract::CompareOp op, const Buffers &input) {
  report(builder, input, op.getOrder(), /*hasLevels=*/true, static_cast<double>(op.getTrack()));
}

} // namespace approx::chain
