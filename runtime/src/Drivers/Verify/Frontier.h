// The cells that wait for a lane, and the count that says when a proof is complete.
#pragma once

#include "Drivers/Supervisor.h"
#include "Drivers/Verify/Cell.h"

namespace approx::runtime::verify {

/// The cell that came nearest to a witness goes first. Once `room` is full the search goes depth
/// first, which adds only a few batches for each level.
class Frontier {
public:
  /// What passes between the frontier and a lane.
  struct Hand {
    std::vector<Cell> cells; ///< To do. Several come together only with Step::Bound.
    int32_t firstZone = 0;   ///< To begin: `zones` of them, from this one on.
    int32_t zones = 0;

    std::vector<Cell> followUps; ///< Handed back.
    /// Handed back: how many of those cells and zones are refuted, or covered by `followUps`.
    int64_t settled = 0;
    bool isHeld = false;
  };

  Frontier(Supervisor &supervisor, int64_t zones, int64_t room)
      : supervisor(supervisor), zones(zones), room(room), unsettled(zones) {}

  /// Takes what the lane hands back, and waits for more to give it. False when there is no more.
  bool exchange(Hand &hand);

  /// Ends the search, and stops the programs that are running.
  void close();

  /// Once the lanes have returned: whether every part of every zone was refuted.
  bool isProved() const { return unsettled == 0; }

  /// Likewise: how far the proof got.
  int64_t openBoxes() const { return unsettled; }
  double provedShare() const;

private:
  void push(Cell cell);
  void deal(Hand &hand);
  int64_t available() const { return zones - begun + std::ssize(heap) + std::ssize(stack); }

  Supervisor &supervisor;
  const int64_t zones;
  int64_t room;

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Cell> heap;
  std::vector<Cell> stack;
  int64_t begun = 0;
  int64_t unsettled;
  double abandoned = 0; ///< Zones' worth of cells that lanes neither refuted nor handed back.
  int busy = 0;
  bool closed = false;
};

} // namespace approx::runtime::verify
