// All use of libpng and libjpeg-turbo. Pixels are those that Pillow reads, and any damage that
// either library notices is an error.
//
// Debian's libpng16.a cannot go into a shared object, so only the command line may lead here.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace approx::runtime {

/// Red, green, blue and alpha for each pixel, row by row. 65535 is full.
using Pixels = std::vector<uint16_t>;

/// Is told an image's size before its pixels are decoded, and may throw.
using CheckSize = std::function<void(int64_t height, int64_t width)>;

Pixels decodePng(std::string_view bytes, const CheckSize &checkSize);
Pixels decodeJpeg(std::string_view bytes, const CheckSize &checkSize);

} // namespace approx::runtime
