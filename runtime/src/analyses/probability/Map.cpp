#include "analyses/probability/Map.h"

namespace approx::runtime::probability {

void Map::paint(Box box, const std::function<approx_truth(const Box &)> &truthOn) {
  const double cell = 2 * end / kSide;
  for (size_t axis = 2; axis < box.size(); ++axis) {
    if (box.lower[axis] > 0 || box.upper[axis] < 0)
      return;
    box.lower[axis] = box.upper[axis] = 0;
  }
  if (box.width(0) < cell || box.width(1) < cell)
    return;
  if (const approx_truth truth = truthOn(box); truth != APPROX_UNKNOWN) {
    for (int64_t row = placeOf(box.lower[1]); row < placeOf(box.upper[1]); ++row)
      std::fill(cells.begin() + row * kSide + placeOf(box.lower[0]),
                cells.begin() + row * kSide + placeOf(box.upper[0]), static_cast<int8_t>(truth));
    return;
  }
  const size_t axis = box.width(0) >= box.width(1) ? 0 : 1;
  Box other = box;
  box.upper[axis] = other.lower[axis] = other.middle(axis);
  paint(std::move(box), truthOn);
  paint(std::move(other), truthOn);
}

} // namespace approx::runtime::probability
