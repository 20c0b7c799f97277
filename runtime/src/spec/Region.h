// Checks a caller's approx_region, and writes it as a centre and radii.
#pragma once

#include "approx/approx.h"

#include <span>

namespace approx::runtime {

struct Clip {
  double low;
  double high;
};

/// These two also take a request for radii.
bool hasClipsForInputs(const auto &region) {
  return region.clip_lower.columns != 0 || region.clip_upper.columns != 0;
}

bool isClipped(const auto &region) { return region.clip || hasClipsForInputs(region); }

/// What all of the region's clips leave to one input. Infinite if it has none.
Clip clipOf(const approx_region &region, int64_t query, int64_t input);

/// The narrowest clip that holds those of all the query's inputs.
Clip hullOfClips(const approx_region &region, int64_t query);

inline bool isExplicitBox(const approx_region &region) { return region.lower.columns != 0; }

/// The region of radius zero around an exact point, which must outlive it.
approx_region regionAt(std::span<const double> point);

/// The same for a box. With APPROX_FLOAT64, its corners may be rounded decimals.
approx_region regionBetween(std::span<const double> lower, std::span<const double> upper,
                            approx_type type = APPROX_FLOAT64);

/// Whether the centre that `writeRegion` gives an input that is fixed cannot be a rounded decimal.
bool hasExactCenter(const approx_region &region);

/// Whether it has an infinite radius, as only that of a global Lipschitz constant does.
bool isUnbounded(const approx_region &region);

int64_t regionQueries(const approx_region &region);

/// Checks all but the centres, radii and corners, and returns the number of queries.
int64_t checkRegionLayout(const approx_region &region, int64_t inputs);

/// Throws if the region of one of `count` queries is empty, or not finite.
void checkRegions(const approx_region &region, int64_t first, int64_t count);

/// Both of those, for every query.
int64_t checkWholeRegion(const approx_region &region, int64_t inputs);

void writeCenter(const approx_region &region, int64_t query, std::span<double> center);

/// What a query's region is beside a box: a ball that is added to it, or a clip that cuts it.
struct Outline {
  Clip clip;
  double ball;
};

Outline outlineOf(const approx_region &region, int64_t query);

struct BoxArrays {
  approx_array center, radius;
};

/// What `writeRegion` would write for these queries, if the caller's arrays hold just that, with
/// their rows side by side. Otherwise both are empty.
BoxArrays boxAsGiven(const approx_region &region, int64_t first, int64_t count);

/// Writes a box that, with the outline, holds the query's region.
Outline writeRegion(const approx_region &region, int64_t query, std::span<double> center,
                    std::span<double> radius);

/// Whether the query's region is no wider than the rounding of a decimal.
bool isPoint(const approx_region &region, int64_t query);

/// The most inputs that vary in any one query.
int64_t mostPerturbed(const approx_region &region, int64_t queries);

} // namespace approx::runtime
