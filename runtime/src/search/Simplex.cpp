#include "search/Simplex.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

namespace approx::runtime::verify {
namespace {

// Equal or opposite affine bounds leave entries that are only rounding. A pivot on one ruins all.
constexpr double kNoise = 1e-13;
constexpr double kLeastPivot = 1e-9; ///< As a share of the largest in its row.

double largestIn(std::span<const double> entries) {
  double largest = 0;
  for (const double entry : entries)
    largest = std::max(largest, std::abs(entry));
  return largest;
}

} // namespace

void Simplex::solve(std::span<const AffineBound *const> affineBounds, const Box &box,
                    const std::function<bool()> &isStopped) {
  begin(affineBounds, box);
  for (size_t step = 0; step < 16 * affineBounds.size(); ++step) {
    if (step == 3 * affineBounds.size())
      breakTies();
    const size_t leaving = leavingRow();
    const std::optional<size_t> entering = leaving > 0 ? enteringColumn(leaving) : std::nullopt;
    if (!entering || (isStopped && isStopped()))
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
  noise = kNoise * largestIn(tableau);
}

// Where the height depends on few of the variables, pivots can cycle without lowering it.
void Simplex::breakTies() {
  constexpr double kNudge = 1000;
  for (size_t j = 0; j < resting.size(); ++j)
    row(0)[j] -= kNudge * noise * (1 + std::fmod(std::numbers::phi * static_cast<double>(j), 1));
}

size_t Simplex::leavingRow() {
  size_t worst = 0;
  double most = 0;
  for (size_t r = 1; r < basic.size(); ++r) {
    const double value = row(r).back();
    if (const double out = std::max(-value, basic[r].isInput ? value - 1 : 0);
        out > std::max(most, basic[r].isInput ? kNoise : noise)) {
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
  const std::span entries = row(leaving);
  const double least = kLeastPivot * largestIn(entries);
  ratios.clear();
  for (size_t j = 0; j < resting.size(); ++j)
    if (const double ratio = -row(0)[j] / entries[j]; entries[j] > least && std::isfinite(ratio))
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
