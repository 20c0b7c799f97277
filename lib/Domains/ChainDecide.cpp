// Where in t a chain is provably on one side of zero.
#include "Chain.h"

#include "approx/module.h"

namespace approx::chain {
namespace {

constexpr std::array kTracks = {APPROX_MARGIN_POSITIVE, APPROX_MARGIN_NOT_POSITIVE};

/// The value beyond which the track's claim is proved at `walk`. It allows for the chain's radius,
/// the walk's own error, and the error of placing a crossing. It only grows along the walk.
Expr level(approx_track track, Expr radius, const Walk &walk) {
  const Expr doubt = (radius + (8 * kUnitRoundoff) * walk.effort) * kInflate;
  return track == APPROX_MARGIN_POSITIVE ? doubt : -doubt;
}

/// Subtracts before it compares, so that two infinities give a NaN and prove nothing.
Expr isProved(approx_track track, Expr radius, const Walk &walk) {
  const Expr excess = walk.value - level(track, radius, walk);
  return track == APPROX_MARGIN_POSITIVE ? excess > 0 : excess <= 0;
}

} // namespace

void decide(Builder &builder, abstract::DecideOp op, const Buffers &input) {
  const kernel::MapSpec spec{abstract::gridOf(op.getInput()), input.rows};
  const Buffers toggles = kernel::map(builder, spec, [&](Body &body) {
    const Neuron x = Neuron::of(body, input);
    Walk walk(x);
    for (const approx_track track : kTracks)
      body.emit(isProved(track, x.radius, walk),
                [&] { return Body::Row{walk.t, body.constant(track)}; });

    walkToEnd(body, input, walk.state(), [&](Body::Row row) {
      const Walk next = walk.after(row);
      for (const approx_track track : kTracks)
        body.emit(isProved(track, x.radius, walk) ^ isProved(track, x.radius, next), [&] {
          return Body::Row{walk.reaches(level(track, x.radius, next), row.key),
                           body.constant(track)};
        });
      walk = next;
      return row.entry;
    });
    return Exprs();
  });
  kernel::ReportOp::create(builder, toggles.rows, op.getOrder());
}

} // namespace approx::chain
