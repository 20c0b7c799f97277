#include "report/Picture.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <stb/stb_image_write.h>

namespace approx::runtime::html {
namespace {

constexpr int64_t kLeastSide = 5;
constexpr int64_t kMostSide = 1024;

/// Larger images are thinned out to this side.
constexpr int64_t kMostSideShown = 128;

struct Scale {
  double black;
  double white;
};

Scale scaleOf(std::span<const std::vector<double>> images) {
  constexpr double kOvershoot = 0.25;
  for (const Scale usual : {Scale{0, 1}, Scale{-1, 1}}) {
    const auto strays = [&](double value) {
      return value < usual.black - kOvershoot || value > usual.white + kOvershoot;
    };
    if (std::ranges::all_of(images, [&](const std::vector<double> &image) {
          return 50 * std::ranges::count_if(image, strays) <= std::ssize(image);
        }))
      return usual;
  }
  Scale range{HUGE_VAL, -HUGE_VAL};
  for (const std::vector<double> &image : images)
    for (const double value : image)
      range = {std::min(range.black, value), std::max(range.white, value)};
  return range;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= uint32_t{static_cast<uint8_t>(group[i])} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[(bits >> (18 - 6 * i)) & 63] : '=';
  }
  return text;
}

std::string pngOf(std::span<const double> image, ImageLayout layout, Scale scale) {
  const auto [height, width, channels, channelsFirst] = layout;
  const int64_t step = (std::max(height, width) - 1) / kMostSideShown + 1;
  std::vector<uint8_t> pixels;
  for (int64_t y = 0; y < height; y += step)
    for (int64_t x = 0; x < width; x += step)
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t pixel = y * width + x;
        const double value =
            image[channelsFirst ? c * height * width + pixel : pixel * channels + c];
        const double share = (value - scale.black) / (scale.white - scale.black);
        pixels.push_back(share > 0 ? std::lround(255 * std::min(share, 1.0)) : 0);
      }
  std::string png;
  const auto append = [](void *into, void *data, int size) {
    static_cast<std::string *>(into)->append(static_cast<const char *>(data), size);
  };
  const auto thinned = [&](int64_t side) { return static_cast<int>((side - 1) / step + 1); };
  if (stbi_write_png_to_func(append, &png, thinned(width), thinned(height),
                             static_cast<int>(channels), pixels.data(), 0) == 0)
    throw std::bad_alloc();
  return png;
}

} // namespace

std::optional<ImageLayout> ImageLayout::of(const Shape &shape) {
  Shape axes = shape;
  std::erase(axes, 1);
  ImageLayout layout{};
  if (axes.size() == 2)
    layout = {axes[0], axes[1], 1, true};
  else if (axes.size() == 3 && axes[0] == 3)
    layout = {axes[1], axes[2], 3, true};
  else if (axes.size() == 3 && axes[2] == 3)
    layout = {axes[0], axes[1], 3, false};
  const auto [shorter, longer] = std::minmax(layout.height, layout.width);
  return shorter >= kLeastSide && longer <= kMostSide ? std::optional(layout) : std::nullopt;
}

std::vector<Markup> pictures(std::span<const std::vector<double>> images, ImageLayout layout) {
  const Scale scale = scaleOf(images);
  std::vector<Markup> drawn;
  for (const std::vector<double> &image : images)
    drawn.push_back(Markup::trusted(concat(R"(<img alt="" src="data:image/png;base64,)",
                                           base64(pngOf(image, layout, scale)), "\">")));
  return drawn;
}

} // namespace approx::runtime::html
