// PNG and JPEG, scaled to [0, 1] and laid out as the model wants them.
#include "formats/Array.h"
#include "formats/Codecs.h"

namespace approx::runtime {
namespace {

constexpr int kFull = 65535;

struct Layout {
  int64_t channels;
  bool channelsFirst;
};

Layout layoutFor(int64_t height, int64_t width, const Shape &wanted) {
  const Shape axes = squeezed(wanted);
  for (const int64_t channels : {1, 3, 4}) {
    if (axes == squeezed({channels, height, width}))
      return {channels, true};
    if (axes == squeezed({height, width, channels}))
      return {channels, false};
  }
  // A flat input does not say how colours are ordered, so it takes only grey images.
  if (axes == Shape{height * width})
    return {1, true};
  throw badInput("is an image ", height, " high and ", width, " wide, but the shape needed is ",
                 spell(wanted), ". Resize it, or save it as .npy");
}

/// Refuses a pixel whose value would depend on how it is converted.
void checkPixel(const uint16_t *rgba, int64_t channels) {
  if (channels < 4 && rgba[3] != kFull)
    throw badInput("has transparent pixels, which the model cannot take. Give it a background");
  if (channels == 1 && (rgba[0] != rgba[1] || rgba[0] != rgba[2]))
    throw badInput("is in colour, and the model takes one channel. Convert it to grey");
}

bool isPng(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

} // namespace

bool isImage(std::string_view bytes) { return isPng(bytes) || bytes.starts_with("\xff\xd8\xff"); }

Array parseImage(std::string_view bytes, const Shape &wanted, Allowance &allowance) {
  Layout layout{};
  const auto decode = isPng(bytes) ? decodePng : decodeJpeg;
  const Pixels pixels = decode(bytes, [&](int64_t height, int64_t width) {
    layout = layoutFor(height, width, wanted);
    allowance.spend(64 * height * width);
  });
  const auto [channels, channelsFirst] = layout;
  const int64_t area = std::ssize(pixels) / 4;
  std::vector<double> values(area * channels);
  for (int64_t pixel = 0; pixel < area; ++pixel) {
    const uint16_t *rgba = &pixels[4 * pixel];
    checkPixel(rgba, channels);
    for (int64_t c = 0; c < channels; ++c)
      values[channelsFirst ? c * area + pixel : pixel * channels + c] = rgba[c] / double{kFull};
  }
  return {wanted, std::move(values)};
}

} // namespace approx::runtime
