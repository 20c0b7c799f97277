#include "analyses/probability/Likeliest.h"

namespace approx::runtime::probability {
namespace {

bool overlap(const Box &one, const Box &other) {
  for (size_t i = 0; i < one.size(); ++i)
    if (one.upper[i] <= other.lower[i] || other.upper[i] <= one.lower[i])
      return false;
  return true;
}

/// Whether two boxes that do not overlap make up a box.
bool sharesFace(const Box &one, const Box &other) {
  int apart = 0;
  bool touches = false;
  for (size_t i = 0; i < one.size() && apart < 2; ++i)
    if (one.lower[i] != other.lower[i] || one.upper[i] != other.upper[i]) {
      ++apart;
      touches = one.upper[i] == other.lower[i] || other.upper[i] == one.lower[i];
    }
  return apart == 1 && touches;
}

} // namespace

void Likeliest::keep(ProvedBox found) {
  // A search that starts a box afresh finds its parts again.
  if (std::ranges::any_of(boxes, [&](const ProvedBox &kept) {
        return kept.event == found.event && overlap(kept.box, found.box);
      }))
    return;
  const auto neighbour = std::ranges::find_if(boxes, [&](const ProvedBox &kept) {
    return kept.event == found.event && sharesFace(kept.box, found.box);
  });
  if (neighbour != boxes.end()) {
    found.mass += neighbour->mass;
    found.box.widenTo(neighbour->box);
    boxes.erase(neighbour);
    return keep(std::move(found));
  }
  const auto place = std::ranges::upper_bound(boxes, found.mass, std::greater(), &ProvedBox::mass);
  boxes.insert(place, std::move(found));
  if (boxes.size() > APPROX_MOST_BOXES)
    boxes.pop_back();
}

void Likeliest::add(ProvedBox found) {
  const std::scoped_lock lock(mutex);
  keep(std::move(found));
  lightest = boxes.size() == APPROX_MOST_BOXES ? boxes.back().mass : 0;
}

void Likeliest::addPart(ProvedBox found) {
  const std::scoped_lock lock(mutex);
  if (ProvedBox &best = parts[found.event]; found.mass > best.mass)
    best = std::move(found);
}

std::vector<ProvedBox> Likeliest::close() {
  for (const ProvedBox &whole : boxes)
    parts.erase(whole.event);
  for (auto &[event, part] : parts)
    if (part.mass > 0)
      keep(std::move(part));
  return std::move(boxes);
}

} // namespace approx::runtime::probability
