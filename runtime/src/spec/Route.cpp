#include "spec/Route.h"

#include "numeric/Directed.h"
#include "support/Error.h"
#include "support/Rows.h"

#include <algorithm>
#include <bit>

namespace approx::runtime {
namespace {

constexpr int64_t kMostWaypoints = 65536;

} // namespace

Route::Route(const approx_segment_request &request, int64_t inputs) : request(request) {
  if (request.path.columns == 0) {
    checkRows(request.from, inputs, "from");
    checkRowCount(request.from, queries(), "from");
    checkRows(request.to, inputs, "to");
    checkRowCount(request.to, queries(), "to");
    return;
  }
  checkRows(request.path, inputs, "path");
  if (request.path.rows < 2 || request.path.rows > kMostWaypoints)
    throw badInput("path: has ", counted(request.path.rows, "waypoint", "waypoints"),
                   ", and a path needs from 2 to ", kMostWaypoints, ". Give one on each row");
  legCount = request.path.rows - 1;
  legLength = 1 / static_cast<double>(std::bit_ceil(static_cast<uint64_t>(legCount)));
}

int64_t Route::queries() const {
  return request.path.columns == 0 ? pairedRows(request.from, request.to) : 1;
}

bool Route::isExact() const {
  return request.path.columns == 0 ? runtime::isExact(request.from) && runtime::isExact(request.to)
                                   : runtime::isExact(request.path);
}

int64_t Route::legAt(double place) const {
  return std::min(static_cast<int64_t>(place / legLength), legCount - 1);
}

void Route::cut(Span stretch, Spans &parts) const {
  for (int64_t leg = legAt(stretch.begin) + 1; leg < legCount; ++leg) {
    const double border = static_cast<double>(leg) * legLength;
    if (border >= stretch.end)
      break;
    parts.push_back({stretch.begin, border});
    stretch.begin = border;
  }
  parts.push_back(stretch);
}

void Route::writeEnd(int64_t query, int64_t waypoint, std::span<double> into) const {
  if (request.path.columns != 0)
    copyRow(request.path, waypoint, into);
  else
    copyRow(waypoint == 0 ? request.from : request.to, query, into);
}

Span Route::writeLeg(int64_t query, Span stretch, std::span<double> from,
                     std::span<double> to) const {
  const int64_t leg = legAt(stretch.begin);
  writeEnd(query, leg, from);
  writeEnd(query, leg + 1, to);
  // Scaling by a power of two is exact, and so is taking off the whole part.
  const auto share = [&](double place) { return place / legLength - static_cast<double>(leg); };
  return {share(stretch.begin), share(stretch.end)};
}

void Route::writePoint(int64_t query, double t, std::span<double> point) const {
  std::vector<double> to(point.size());
  const double place = t * whole().end;
  const double share = writeLeg(query, {place, place}, point, to).begin;
  for (size_t i = 0; i < point.size(); ++i)
    point[i] = (1 - share) * point[i] + share * to[i];
}

void Route::toT(Spans &places) const {
  if (whole().end == 1)
    return;
  for (Span &span : places)
    span = {0 - divideDown(-span.begin / legLength, legCount),
            divideDown(span.end / legLength, legCount)};
  std::erase_if(places, [](Span span) { return span.begin > span.end; });
}

} // namespace approx::runtime
