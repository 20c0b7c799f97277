// What the pages about probabilities share.
#pragma once

#include "report/Page.h"
#include "spec/Events.h"

#include <numeric>

namespace approx::runtime {

/// Of a table.
constexpr size_t kMostRows = 200;

/// Rounded outward, to seven places.
html::Markup boundsOf(double lower, double upper);

/// Also the class that colours it.
const char *stateOf(approx_truth truth);
html::Markup findingOf(approx_truth truth);
html::Markup endingOf(const approx_result &result);

/// Empty if all are shown.
html::Markup cutShort(size_t shown, int64_t all, std::string_view which);

std::string nameOf(const Events &events, const html::Page &page, int64_t query, int64_t label,
                   int64_t event);

/// The first `most` indices, in the order of their keys.
template <typename Key>
std::vector<int64_t> leastFirst(int64_t count, size_t most, const Key &key) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  order.resize(std::min(order.size(), most));
  return order;
}

} // namespace approx::runtime
