// Words a question about one query's region as a problem for the search.
#pragma once

#include "approx/bounds.h"
#include "spec/Problem.h"

namespace approx::runtime::verify {

/// A weighted sum of outputs. Its terms are in order, and none is zero.
using Form = std::vector<vnnlib::Term>;

/// y[rival] - y[label].
Form leadOf(int64_t rival, int64_t label);

/// `sign` times a row of an objective, whose weights may be rounded decimals.
Form formOf(const approx_array &objective, int64_t row, double sign);

/// These throw unless the search takes a region, or an array, that has been checked.
void checkSearchable(const approx_region &region);
void checkSearchable(const approx_array &array, std::string_view name);

/// Whether some input of the region brings one of the forms to `threshold` or above. The region's
/// numbers may be rounded decimals: a refutation covers every region that they can stand for, and a
/// witness lies in them all.
Problem problemOver(const approx_region &region, int64_t query, std::span<const Form> forms,
                    double threshold);

/// The ends of that problem's inputs.
Ends endsOf(const approx_region &region, int64_t query);

} // namespace approx::runtime::verify
