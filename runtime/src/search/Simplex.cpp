#include "search/Simplex.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace approx::runtime::verify {

void Simplex::solve(std::span<const AffineBound *const> affineBounds, const Box &box) {
  begin(affineBounds, box);
  for (size_t step = 0; step < 4 * affineBounds.size(); ++step) {
    const size_t leaving = leavingRow();
    const std::optional<size_t> entering = leaving > 0 ? enteringColumn(leaving) : std::nullopt;
    if (!entering)
      break;
    pivot(leaving, *entering);
  }
  read(box);
}

void Simplex::begin(std::span<const AffineBound *const> affineBounds, const Box &box) {
  const AffineBound &first = *affineBounds.front();
  point = box.lower;
  resting.clear();
  for (size_t i = 0; i < box.size(); ++i)
    if (box.varies(i)) {
      resting.push_back({i, true, first.slopes[i] > 0});
      point[i] = first.slopes[i] > 0 ? box.upper[i] : box.lower[i];
    }
  resting.push_back({0, false, false});
  basic.clear();
  tableau.assign(affineBounds.size() * (resting.size() + 1), 0);
  row(0)[resting.size() - 1] = -1;
  for (const AffineBound *affine : affineBounds) {
    const std::span entries = row(basic.size());
    for (size_t j = 0; j + 1 < resting.size(); ++j) {
      const size_t i = resting[j].index;
      entries[j] = (resting[j].isFromTop ? -1 : 1) * affine->slopes[i] * box.width(i);
    }
    entries.back() = affine->at(point);
    if (!basic.empty())
      std::ranges::transform(entries, row(0), entries.begin(), std::minus());
    basic.push_back({basic.size(), false, false});
  }
}

size_t Simplex::leavingRow() {
  size_t worst = 0;
  double most = 0;
  for (size_t r = 1; r < basic.size(); ++r) {
    const double value = row(r).back();
    if (const double out = std::max(-value, basic[r].isInput ? value - 1 : 0); out > most) {
      most = out;
      worst = r;
    }
  }
  if (worst > 0 && row(worst).back() > 0) {
    std::ranges::transform(row(worst), row(worst).begin(), std::negate());
    row(worst).back() += 1;
    basic[worst].isFromTop = !basic[worst].isFromTop;
  }
  return worst;
}

std::optional<size_t> Simplex::enteringColumn(size_t leaving) {
  constexpr double kLeastPivot = 1e-12; // As a share of what the row lacks.
  const std::span entries = row(leaving);
  ratios.clear();
  for (size_t j = 0; j < resting.size(); ++j)
    if (const double ratio = -row(0)[j] / entries[j];
        entries[j] > -kLeastPivot * entries.back() && std::isfinite(ratio))
      ratios.emplace_back(ratio, j);
  std::ranges::sort(ratios);
  for (const auto &[ratio, j] : ratios) {
    if (!resting[j].isInput || entries.back() + entries[j] >= 0)
      return j;
    resting[j].isFromTop = !resting[j].isFromTop;
    for (size_t r = 0; r < basic.size(); ++r) {
      row(r).back() += row(r)[j];
      row(r)[j] = -row(r)[j];
    }
  }
  return std::nullopt;
}

void Simplex::pivot(size_t leaving, size_t entering) {
  const std::span solved = row(leaving);
  const double inverse = 1 / solved[entering];
  for (double &entry : solved)
    entry *= -inverse;
  solved[entering] = inverse;
  for (size_t r = 0; r < basic.size(); ++r) {
    if (r == leaving)
      continue;
    const std::span entries = row(r);
    const double factor = std::exchange(entries[entering], 0);
    for (size_t j = 0; j < entries.size(); ++j)
      entries[j] += factor * solved[j];
  }
  std::swap(basic[leaving], resting[entering]);
}

void Simplex::read(const Box &box) {
  const auto place = [&](const Variable &variable, double share) {
    const size_t i = variable.index;
    const double distance = share > 0 ? std::min(share, 1.0) * box.width(i) : 0;
    point[i] = variable.isFromTop ? box.upper[i] - distance : box.lower[i] + distance;
  };
  weights.assign(basic.size(), 0);
  for (size_t j = 0; j < resting.size(); ++j)
    if (resting[j].isInput)
      place(resting[j], 0);
    else if (row(0)[j] < 0)
      weights[resting[j].index] = std::min(-row(0)[j], 1.0);
  for (size_t r = 1; r < basic.size(); ++r)
    if (basic[r].isInput)
      place(basic[r], row(r).back());
  if (!(std::reduce(weights.begin(), weights.end()) >= 0.5)) // It has broken down.
    weights.front() = 1;
}

} // namespace approx::runtime::verify
