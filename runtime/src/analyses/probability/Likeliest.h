// The likeliest boxes in which events are proved to fail, or in which they are proved to hold.
#pragma once

#include "spec/RandomInput.h"

#include <atomic>
#include <map>
#include <mutex>

namespace approx::runtime::probability {

struct ProvedBox {
  int64_t event;
  double mass;
  Box box; ///< In t.
};

/// Any threads may add to it.
class Likeliest {
public:
  /// A lighter box would not be kept.
  double least() const { return lightest; }

  /// Joins it to any box beside it.
  void add(ProvedBox found);

  /// For a part of a box that is not decided as a whole. It counts only if its event has no other.
  void addPart(ProvedBox found);

  /// The likeliest first.
  std::vector<ProvedBox> close();

private:
  void keep(ProvedBox found);

  std::mutex mutex;
  std::vector<ProvedBox> boxes;
  std::map<int64_t, ProvedBox> parts; ///< By event.
  std::atomic<double> lightest = 0;
};

} // namespace approx::runtime::probability
