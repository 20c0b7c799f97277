#include "report/SignMap.h"

#include "formats/Array.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace approx::runtime::html {
namespace {

struct Sign {
  const char *name;
  const char *colour;
};

constexpr std::array<Sign, 3> kSigns{
    {{"positive", "#1f62b4"}, {"negative", "#e07b00"}, {"undecided", "#dde1e6"}}};

/// How many cells go side by side. A long flat tensor is folded into a square.
int64_t widthOf(const Shape &axes, int64_t cells) {
  constexpr int64_t kLongestLine = 32;
  constexpr int64_t kMostChannels = 4;
  if (axes.size() < 2)
    return cells <= kLongestLine ? cells : std::lround(std::ceil(std::sqrt(cells)));
  const bool channelsAreLast = axes.size() > 2 && axes.back() <= kMostChannels;
  return axes.back() * (channelsAreLast ? axes[axes.size() - 2] : 1);
}

} // namespace

Markup signMap(std::span<const double> lower, std::span<const double> upper, const Shape &shape,
               std::string_view caption) {
  const int64_t cells = std::ssize(lower);
  const int64_t width = widthOf(squeezed(shape), cells);
  const int64_t height = (cells + width - 1) / width;
  const auto signOf = [&](int64_t cell) { return lower[cell] > 0 ? 0 : upper[cell] < 0 ? 1 : 2; };
  std::array<std::string, kSigns.size()> paths;
  std::array<int64_t, kSigns.size()> counts{};
  for (int64_t first = 0, end = 1; first < cells; first = end++) {
    while (end < cells && end % width != 0 && signOf(end) == signOf(first))
      ++end;
    paths[signOf(first)] +=
        concat('M', first % width, ' ', first / width, 'h', end - first, "v1h", first - end, 'z');
    counts[signOf(first)] += end - first;
  }
  const int64_t pixels = std::clamp<int64_t>(170 / width, 1, 24);
  std::string svg =
      concat(R"(<svg role="img" shape-rendering="crispEdges" width=")", width * pixels,
             "\" height=\"", height * pixels, "\" viewBox=\"0 0 ", width, ' ', height, "\">");
  for (size_t sign = 0; sign < kSigns.size(); ++sign)
    svg += concat("<path fill=\"", kSigns[sign].colour, "\" d=\"", paths[sign], "\"/>");
  const Markup tally = concat(counts[0], " positive, ", counts[1], " negative");
  return element("figure", Markup::trusted(svg + "</svg>") +
                               element("figcaption", caption + element("div", tally, "note")));
}

Markup signLegend() {
  Markup all;
  for (const auto &[name, colour] : kSigns)
    all += element("span",
                   Markup::trusted(concat("<b style=\"color:", colour, "\">\u25a0</b> ")) + name);
  return element("div", all, "row note");
}

} // namespace approx::runtime::html
