#include "spec/InputTypes.h"

#include <algorithm>

namespace approx::runtime::verify {

std::optional<Box> InputTypes::snap(std::span<double> point, const Ends &ends) const {
  Box box;
  for (size_t i = 0; i < point.size(); ++i) {
    const Format &format = formatOf(i);
    const End &low = ends[2 * i];
    const End &high = ends[2 * i + 1];
    if (const std::optional<double> value = format.roundWithin(point[i], low.inner, -high.inner)) {
      point[i] = *value;
      box.lower.push_back(point[i]);
      box.upper.push_back(point[i]);
    } else if (low.written == -high.written && !low.isOpen && !high.isOpen) {
      point[i] = format.roundToNearest(low.written);
      box.lower.push_back(std::min(point[i], low.outer));
      box.upper.push_back(std::max(point[i], -high.outer));
    } else {
      return std::nullopt;
    }
    if (!(std::abs(point[i]) <= format.largest))
      return std::nullopt;
  }
  return box;
}

bool InputTypes::isWithinOneStep(const Box &box) const {
  for (size_t i = 0; i < box.size(); ++i)
    if (box.varies(i) && box.width(i) > formatOf(i).spacing(box.magnitude(i)))
      return false;
  return true;
}

} // namespace approx::runtime::verify
