#include "Drivers/Verify/Refuter.h"

namespace approx::runtime::verify {
namespace {

constexpr size_t kMostKeptSlopes = 1 << 14;

void widen(Box &hull, const Box &part) {
  for (size_t i = 0; i < hull.size(); ++i) {
    hull.lower[i] = std::min(hull.lower[i], part.lower[i]);
    hull.upper[i] = std::max(hull.upper[i], part.upper[i]);
  }
}

} // namespace

std::span<const Finding> Refuter::examine(std::span<Cell> cells, approx_method method, int steps) {
  relaxer.clear();
  allRows.clear();
  nextRow = 0;
  for (const Cell &cell : cells)
    pose(cell);
  relaxer.run(method, steps);
  findings.resize(std::max(findings.size(), cells.size()));
  for (size_t query = 0; query < cells.size(); ++query)
    judge(query, cells[query], findings[query]);
  return std::span(findings).first(cells.size());
}

void Refuter::pose(const Cell &cell) {
  relaxer.addBox(cell.box, cell.needsF64);
  for (const OpenCase &open : cell.cases) {
    problem.forEachConstraint(open.id, [&](int32_t constraint) {
      if (rowOf[constraint] < 0)
        rowOf[constraint] = relaxer.addRow({{{constraint, problem.scaleOf(constraint)}}});
      allRows.push_back(rowOf[constraint]);
    });
    if (open.blend[1].weight > 0)
      allRows.push_back(relaxer.addRow(open.blend));
    allRows.push_back(-1);
  }
  for (const OpenCase &open : cell.cases)
    problem.forEachConstraint(open.id, [&](int32_t constraint) { rowOf[constraint] = -1; });
}

void Refuter::judge(size_t query, Cell &cell, Finding &finding) {
  const std::span planes = relaxer.planes(query);
  const Box &outputs = relaxer.outputs(query);
  finding.ending = relaxer.question(query).ending;
  size_t kept = 0;
  const bool keepsPlanes = cell.cases.size() * cell.box.size() <= kMostKeptSlopes;
  for (OpenCase &open : cell.cases) {
    part = cell.box;
    rows.clear();
    for (int32_t row = 0; (row = allRows[nextRow++]) >= 0;)
      rows.push_back({planes[row].top(part), &planes[row], &relaxer.blend(query, row)});
    rows.push_back({open.plane.top(part), &open.plane, &open.blend});
    if (isRefutedByRanges(open.id, outputs) || !mayHold())
      continue;
    open.blend = mixedBlend();
    const double excess = mixture.top(part);
    if (kept == 0 || excess > finding.excess) {
      finding.excess = excess;
      finding.blend = open.blend;
      finding.plane = mixture;
      finding.point = simplex.point;
    }
    if (kept == 0)
      hull = part;
    else
      widen(hull, part);
    if (keepsPlanes) {
      open.plane = mixture;
      open.plane.allowForRounding(cell.box);
    }
    std::swap(cell.cases[kept++], open);
  }
  cell.cases.resize(kept);
  if (kept > 0)
    cell.box = hull;
}

// Unlike a plane, this can be exact: it shows that a ReLU is never below zero.
bool Refuter::isRefutedByRanges(int32_t id, const Box &outputs) const {
  bool isRefuted = false;
  problem.forEachConstraint(id, [&](int32_t constraint) {
    const double most = problem.ceiling(constraint, 1, part, outputs);
    isRefuted |= most < 0 || (most == 0 && problem.property.constraints[constraint].isStrict);
  });
  return isRefuted;
}

bool Refuter::mayHold() {
  std::erase_if(rows, [](const Row &row) { return row.top == HUGE_VAL; });
  if (rows.empty()) {
    mixture = {HUGE_VAL, std::vector<double>(part.size())};
    simplex.point = part.lower;
    return true;
  }
  std::ranges::sort(rows, {}, &Row::top);
  if (!std::ranges::all_of(rows, [&](const Row &row) { return row.plane->shrink(part); }))
    return false;
  rows.resize(std::min(rows.size(), kMostMixed));
  std::array<const Plane *, kMostMixed> places{};
  std::ranges::transform(rows, places.begin(), &Row::plane);
  const std::span lowest = std::span(places).first(rows.size());
  simplex.solve(lowest, part);
  mixture.mix(lowest, simplex.weights);
  return mixture.shrink(part);
}

Blend Refuter::mixedBlend() {
  shares.clear();
  for (size_t k = 0; k < rows.size(); ++k)
    for (const auto &[constraint, weight] : *rows[k].blend) {
      if (!(weight * simplex.weights[k] > 0))
        continue;
      const auto same = std::ranges::find(shares, constraint, &Share::constraint);
      Share &share = same == shares.end() ? shares.emplace_back(Share{constraint, 0}) : *same;
      share.weight += weight * simplex.weights[k];
    }
  std::ranges::sort(shares, std::greater(), [&](const Share &share) {
    return share.weight / problem.scaleOf(share.constraint);
  });
  Blend blend{};
  std::copy_n(shares.begin(), std::min(shares.size(), blend.size()), blend.begin());
  return blend;
}

} // namespace approx::runtime::verify
