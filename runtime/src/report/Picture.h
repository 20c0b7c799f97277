// Tensors that are images, as pictures inside a page.
#pragma once

#include "report/Page.h"

#include <optional>
#include <span>

namespace approx::runtime::html {

struct ImageLayout {
  /// If the shape is that of one grey or colour image, of a size that a page can hold.
  static std::optional<ImageLayout> of(const Shape &shape);

  int64_t height;
  int64_t width;
  int64_t channels;
  bool channelsFirst;
};

/// One picture for each image. They share a scale: 0 to 1 or -1 to 1 if nearly all values fit
/// that, and otherwise their own range.
std::vector<Markup> pictures(std::span<const std::vector<double>> images, ImageLayout layout);

} // namespace approx::runtime::html
