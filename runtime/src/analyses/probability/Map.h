// Where an event is proved to hold or to fail, over a query's first two axes. Any others are at 0.
#pragma once

#include "spec/RandomInput.h"

#include <functional>

namespace approx::runtime::probability {

/// A report draws so many queries, and of each so many events.
constexpr int64_t kMappedQueries = 4;
constexpr int64_t kMappedEvents = 64;

class Map {
public:
  static constexpr int kSide = 256;

  /// Its cells share out this box.
  explicit Map(const Box &whole) : end(whole.upper.front()), cells(size_t{kSide} * kSide) {}

  /// Sets the cells in `box` of which `truthOn` is sure. It is asked about parts of the box.
  void paint(Box box, const std::function<approx_truth(const Box &)> &truthOn);

  /// True of the whole cell.
  approx_truth at(int column, int row) const {
    return static_cast<approx_truth>(cells[row * kSide + column]);
  }

  /// Of a cell's lower edge, on either axis.
  double tAt(double place) const { return (2 * place / kSide - 1) * end; }

private:
  int placeOf(double t) const { return static_cast<int>((t + end) * kSide / (2 * end)); }

  double end;
  std::vector<int8_t> cells;
};

} // namespace approx::runtime::probability
