#include "spec/Region.h"

#include "numeric/Intervals.h"
#include "numeric/Norm.h"
#include "support/Error.h"
#include "support/Rows.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace approx::runtime {
namespace {

bool isBall(const approx_region &region) { return region.norm != APPROX_NORM_INF; }

std::vector<double> rowOf(const approx_array &array, int64_t query, int64_t columns) {
  std::vector<double> row(columns);
  copyRow(array, query, row);
  return row;
}

template <typename... Parts>
Error emptyRegion(int64_t query, const Parts &...why) {
  return badInput("clip: leaves nothing of query ", query, ", since ", why...,
                  ". Clip in the units of the model's input");
}

std::string spellClip(const Clip &clip) { return concat('[', clip.low, ", ", clip.high, ']'); }

bool holdsNumbers(const Clip &clip) {
  return clip.low <= clip.high && clip.low != HUGE_VAL && clip.high != -HUGE_VAL;
}

Clip clipOfAllInputs(const approx_region &region) {
  return region.clip ? Clip{region.clip[0], region.clip[1]} : Clip{-HUGE_VAL, HUGE_VAL};
}

int64_t clipColumns(const approx_region &region) {
  return std::max({region.clip_lower.columns, region.clip_upper.columns, int64_t{1}});
}

void checkClips(const approx_region &region, int64_t inputs, int64_t queries) {
  if (const Clip clip = clipOfAllInputs(region); !holdsNumbers(clip))
    throw badInput("clip: no number lies from ", clip.low, " to ", clip.high,
                   ". Give the least value of an input, then the most");
  int64_t rows = 0;
  for (const auto &[ends, name] :
       {std::pair(region.clip_lower, "clip_lower"), {region.clip_upper, "clip_upper"}}) {
    if (ends.columns == 0)
      continue;
    checkLayout(ends, ends.columns == 1 ? 1 : inputs, name);
    checkRowCount(ends, queries, name);
    rows = std::max(rows, std::min(ends.rows, queries));
  }
  for (int64_t query = 0; query < rows; ++query)
    for (int64_t i = 0; i < clipColumns(region); ++i)
      if (const Clip clip = clipOf(region, query, i); !holdsNumbers(clip))
        throw badInput(region.clip_lower.columns != 0 ? "clip_lower" : "clip_upper",
                       ": no number lies from ", clip.low, " to ", clip.high, ", for input ", i,
                       " of query ", query, ". Give the least and the most that it may be");
}

void checkBox(const approx_region &region, int64_t query) {

  const std::vector<double> lower = rowOf(region.lower, query, region.lower.columns);
  const std::vector<double> upper = rowOf(region.upper, query, region.lower.columns);
  for (size_t i = 0; i < lower.size(); ++i) {
    const Clip clip = clipOf(region, query, i);
    if (lower[i] > upper[i])
      throw badInput("lower: element ", i, " of query ", query, " is ", lower[i],
                     ", which is above its upper end, ", upper[i], ". Swap them");
    if (lower[i] > clip.high || upper[i] < clip.low)
      throw emptyRegion(query, "input ", i, " lies outside ", spellClip(clip));
  }
}

/// A region that only touches the clip is not empty, even if rounded decimals say so.
void checkReachesClip(const approx_region &region, int64_t query) {
  std::vector<double> gaps = rowOf(region.center, query, region.center.columns);
  for (size_t i = 0; i < gaps.size(); ++i) {
    const Clip clip = clipOf(region, query, i);
    const double center = gaps[i];
    gaps[i] = 0;
    if (center >= clip.low && center <= clip.high)
      continue;
    const double eps = valueAt(region.eps, query, i);
    const double gap = std::max(clip.low - center, center - clip.high);
    gaps[i] = std::max(0.0, gap - sumError(2, std::abs(center) + eps));
    if (gaps[i] > eps)
      throw emptyRegion(query, "input ", i, ", at ", center, ", lies outside ", spellClip(clip));
  }
  if (isBall(region) && lengthIn(region.norm, gaps) > valueAt(region.eps, query, 0))
    throw emptyRegion(query, "its ball lies outside the clip");
}

/// Turns lower ends into centres and upper ends into radii. The ends may be rounded decimals.
void centerBox(std::span<double> center, std::span<double> radius) {
  for (size_t i = 0; i < center.size(); ++i) {
    const Number box = centered({center[i], radius[i]});
    center[i] = box.value;
    radius[i] = box.error;
  }
}

/// Programs take one clip for all inputs, which is `hull`. This applies those that are narrower.
void cutToClips(const approx_region &region, int64_t query, const Clip &hull,
                std::span<double> center, std::span<double> radius) {
  for (size_t i = 0; i < center.size(); ++i) {
    const Clip clip = clipOf(region, query, i);
    if (radius[i] == 0 || (clip.low == hull.low && clip.high == hull.high))
      continue;
    const Interval ends = endsAround(center[i], radius[i]);
    const double lower = std::max(clip.low, ends.lower);
    const double upper = std::max(lower, std::min(clip.high, ends.upper));
    if ((lower != clip.low && upper != clip.high) || !std::isfinite(upper - lower))
      continue;
    center[i] = lower;
    radius[i] = upper;
    centerBox(center.subspan(i, 1), radius.subspan(i, 1));
  }
}

} // namespace

Clip clipOf(const approx_region &region, int64_t query, int64_t input) {
  Clip clip = clipOfAllInputs(region);
  // In this order a NaN is kept, to be refused.
  if (region.clip_lower.columns != 0)
    clip.low = std::max(valueAt(region.clip_lower, query, input), clip.low);
  if (region.clip_upper.columns != 0)
    clip.high = std::min(valueAt(region.clip_upper, query, input), clip.high);
  return clip;
}

Clip hullOfClips(const approx_region &region, int64_t query) {
  Clip hull = clipOf(region, query, 0);
  for (int64_t i = 1; i < clipColumns(region); ++i) {
    const Clip clip = clipOf(region, query, i);
    hull = {std::min(hull.low, clip.low), std::max(hull.high, clip.high)};
  }
  return hull;
}

approx_region regionAt(std::span<const double> point) {
  static constexpr double kZero = 0;
  approx_region region{};
  region.center = arrayOf(point);
  region.center.type = APPROX_FLOAT64_EXACT;
  region.eps = arrayOf({&kZero, 1});
  return region;
}

approx_region regionBetween(std::span<const double> lower, std::span<const double> upper,
                            approx_type type) {
  approx_region region{};
  region.lower = arrayOf(lower);
  region.upper = arrayOf(upper);
  region.lower.type = region.upper.type = type;
  return region;
}

bool hasExactCenter(const approx_region &region) {
  return isExplicitBox(region) ? isExact(region.lower) && isExact(region.upper)
                               : isExact(region.center);
}

bool isUnbounded(const approx_region &region) {
  return !isExplicitBox(region) && region.eps.rows > 0 && std::isinf(valueAt(region.eps, 0, 0));
}

int64_t regionQueries(const approx_region &region) {
  return isExplicitBox(region) ? pairedRows(region.lower, region.upper)
                               : pairedRows(region.center, region.eps);
}

int64_t checkRegionLayout(const approx_region &region, int64_t inputs) {
  if (region.norm < APPROX_NORM_INF || region.norm > APPROX_NORM_2)
    throw badInput(region.norm, " is not an approx_norm");
  checkClips(region, inputs, regionQueries(region));
  if (isExplicitBox(region)) {
    if (isBall(region))
      throw badInput("norm: has no meaning for a box. Give a centre and eps, or leave it out");
    checkLayout(region.lower, inputs, "lower");
    checkLayout(region.upper, inputs, "upper");
    checkRowCount(region.upper, regionQueries(region), "upper");
    return regionQueries(region);
  }
  checkLayout(region.center, inputs, "center");
  checkLayout(region.eps, region.eps.columns == 1 ? 1 : inputs, "eps");
  if (isBall(region) && region.eps.columns != 1)
    throw badInput("eps: an l1 or l2 ball has one radius. "
                   "Give one number, a column with one for each query, or use the norm inf");
  checkRowCount(region.eps, regionQueries(region), "eps");
  return regionQueries(region);
}

void checkRegions(const approx_region &region, int64_t first, int64_t count) {
  const bool isBox = isExplicitBox(region);
  if (isBox) {
    checkFinite(region.lower, first, count, "lower");
    checkFinite(region.upper, first, count, "upper");
  } else {
    checkFinite(region.center, first, count, "center");
    checkDistances(region.eps, first, count, "eps");
  }
  for (int64_t query = first; (isBox || isClipped(region)) && query < first + count; ++query)
    (isBox ? checkBox : checkReachesClip)(region, query);
}

int64_t checkWholeRegion(const approx_region &region, int64_t inputs) {
  const int64_t queries = checkRegionLayout(region, inputs);
  checkRegions(region, 0, queries);
  return queries;
}

void writeCenter(const approx_region &region, int64_t query, std::span<double> center) {
  copyRow(isExplicitBox(region) ? region.lower : region.center, query, center);
  if (isExplicitBox(region)) {
    std::vector<double> radius = rowOf(region.upper, query, std::ssize(center));
    centerBox(center, radius);
  }
}

Outline writeRegion(const approx_region &region, int64_t query, std::span<double> center,
                    std::span<double> radius) {
  if (isExplicitBox(region)) {
    copyRow(region.lower, query, center);
    copyRow(region.upper, query, radius);
    centerBox(center, radius);
  } else {
    copyRow(region.center, query, center);
    if (isBall(region))
      std::ranges::fill(radius, 0);
    else
      copyRow(region.eps, query, radius);
  }
  const Outline outline = outlineOf(region, query);
  if (hasClipsForInputs(region))
    cutToClips(region, query, outline.clip, center, radius);
  return outline;
}

Outline outlineOf(const approx_region &region, int64_t query) {
  return {hullOfClips(region, query), isBall(region) ? valueAt(region.eps, query, 0) : 0};
}

BoxArrays boxAsGiven(const approx_region &region, int64_t first, int64_t count) {
  BoxArrays box{region.center, isBall(region) ? regionAt({}).eps : region.eps};
  if (isExplicitBox(region) || hasClipsForInputs(region))
    return {};
  for (approx_array *array : {&box.center, &box.radius}) {
    if (array->rows > 1 && array->stride != 0 && array->stride != array->columns)
      return {};
    array->data = withRow(*array, first, [](auto row) -> const void * { return row.data(); });
    array->rows = std::min(array->rows, count);
  }
  return box;
}

bool isPoint(const approx_region &region, int64_t query) {
  const auto varies = [&](int64_t i) {
    if (!isExplicitBox(region))
      return valueAt(region.eps, query, i) != 0;
    const double lower = valueAt(region.lower, query, i);
    return valueAt(region.upper, query, i) - lower > sumError(4, std::abs(lower));
  };
  const int64_t columns = (isExplicitBox(region) ? region.lower : region.eps).columns;
  return std::ranges::none_of(std::views::iota(int64_t{0}, columns), varies);
}

int64_t mostPerturbed(const approx_region &region, int64_t queries) {
  const int64_t inputs = isExplicitBox(region) ? region.lower.columns : region.center.columns;
  if (isBall(region))
    return inputs;
  std::vector<double> center(inputs);
  std::vector<double> radius(inputs);
  int64_t most = 0;
  for (int64_t query = 0; query < queries && most < inputs; ++query) {
    writeRegion(region, query, center, radius);
    most = std::max(most, inputs - std::ranges::count(radius, 0));
  }
  return most;
}

} // namespace approx::runtime
