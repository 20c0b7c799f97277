#include "Arrangement.h"

#include <llvm/ADT/MapVector.h>

#include <map>
#include <numeric>

using namespace mlir;

namespace approx::net {
namespace {

using Group = std::vector<int32_t>;

/// The widest equal sites of which each lies within one group.
Arrangement sitesWithin(ArrayRef<Group> groups) {
  std::vector<int32_t> neurons;
  int64_t channels = 0;
  for (const Group &group : groups) {
    llvm::append_range(neurons, group);
    channels = std::gcd(channels, std::ssize(group));
  }
  return {{std::ssize(neurons) / channels, channels}, std::move(neurons)};
}

std::vector<int32_t> inverse(ArrayRef<int32_t> permutation) {
  std::vector<int32_t> positions(permutation.size());
  for (auto [position, neuron] : llvm::enumerate(permutation))
    positions[neuron] = position;
  return positions;
}

} // namespace

NeuronMap Arrangement::positionsOf(const Arrangement &other) const {
  const std::vector<int32_t> positions = inverse(neurons);
  std::vector<int32_t> moved = other.neurons;
  for (int32_t &neuron : moved)
    neuron = positions[neuron];
  return {shape, std::move(moved)};
}

Arrangement commonRefinement(const Arrangement &arrangement, const Arrangement &other) {
  const std::vector<int32_t> positions = inverse(other.neurons);
  std::vector<Group> groups;
  for (int64_t site = 0; site < arrangement.shape.sites; ++site) {
    llvm::SmallMapVector<int64_t, Group, 4> byOtherSite;
    for (const int32_t neuron : arrangement.site(site))
      byOtherSite[positions[neuron] / other.shape.channels].push_back(neuron);
    for (auto &[otherSite, group] : byOtherSite)
      groups.push_back(std::move(group));
  }
  return sitesWithin(groups);
}

std::optional<Arrangement> imitate(const Arrangement &model, ArrayRef<int32_t> partners,
                                   int64_t count) {
  std::vector<Group> groups(model.shape.sites);
  std::vector<bool> hasPartner(count);
  for (auto [site, group] : llvm::enumerate(groups))
    for (const int32_t neuron : model.site(site))
      if (const int32_t partner = partners[neuron]; partner != kNoNeuron) {
        group.push_back(partner);
        hasPartner[partner] = true;
      }
  Group rest;
  for (int32_t neuron = 0; neuron < count; ++neuron)
    if (!hasPartner[neuron])
      rest.push_back(neuron);
  if (std::ssize(rest) == count)
    return std::nullopt;
  groups.push_back(rest);
  Arrangement result = sitesWithin(groups);
  const bool isFaithful = rest.empty() && llvm::all_of(groups, [&](const Group &group) {
                            return std::ssize(group) <= result.shape.channels;
                          });
  if (!isFaithful && result.shape.channels < kLanes)
    return std::nullopt;
  return result;
}

std::optional<Arrangement> bySitesRead(std::vector<Reads> reads, bool mayCut) {
  auto order = llvm::to_vector(llvm::seq(static_cast<int32_t>(reads.size())));
  std::ranges::stable_sort(order, {}, [&](int32_t neuron) { return reads[neuron].first; });
  std::map<std::vector<int64_t>, size_t> numbered;
  std::vector<Group> groups;
  for (const int32_t neuron : order) {
    std::vector<int64_t> &sites = reads[neuron].sites;
    llvm::sort(sites);
    sites.erase(llvm::unique(sites), sites.end());
    const size_t group = numbered.try_emplace(std::move(sites), groups.size()).first->second;
    groups.resize(numbered.size());
    groups[group].push_back(neuron);
  }
  Arrangement result = sitesWithin(groups);
  if (!mayCut && result.shape.sites != std::ssize(groups))
    return std::nullopt;
  return result;
}

Arrangement narrowed(Arrangement arrangement) {
  const int64_t wide = arrangement.shape.channels;
  int64_t channels = 1;
  if (wide > kNarrowSite) {
    channels = wide % kLanes == 0 ? kLanes : kNarrowSite;
    while (wide % channels != 0)
      --channels;
  }
  arrangement.shape = {arrangement.shape.neurons() / channels, channels};
  return arrangement;
}

Shape shapeOfVector(int64_t neurons) {
  constexpr int64_t kLongestUncut = 512;
  constexpr int64_t kWidestCut = 256;
  constexpr int64_t kNarrowestCut = 48;
  // Beside its padded channels, a site costs about as much as one more vector of them.
  const auto cost = [&](int64_t channels) {
    return neurons / channels * (llvm::divideCeilSigned(channels, kNarrowSite) + 1);
  };
  int64_t best = neurons;
  if (neurons > kLongestUncut)
    for (int64_t channels = kNarrowestCut; channels <= kWidestCut; ++channels)
      if (neurons % channels == 0 && (best == neurons || cost(channels) <= cost(best)))
        best = channels;
  return {neurons / best, best};
}

std::vector<PixelBlock> pixelBlocks(int64_t pixels) {
  std::vector<PixelBlock> blocks;
  if (pixels % 2 == 0)
    blocks.push_back({pixels, 1, 2});
  for (int64_t imageWidth = 2; imageWidth < pixels; imageWidth += 2)
    if (pixels % (2 * imageWidth) == 0)
      blocks.insert(blocks.end(), {{imageWidth, 2, 2}, {imageWidth, 2, 2, pixels / imageWidth}});
  return blocks;
}

Arrangement blocked(const Arrangement &arrangement, PixelBlock block) {
  std::vector<Group> groups(arrangement.shape.sites / (block.height * block.width));
  for (int64_t pixel = 0; pixel < arrangement.shape.sites; ++pixel)
    llvm::append_range(groups[block.blockOf(pixel)], arrangement.site(pixel));
  return sitesWithin(groups);
}

} // namespace approx::net
