#include "formats/Codecs.h"

#include "support/Error.h"

#include <cstdio>
#include <jpeglib.h>
#include <png.h>

#include <memory>

namespace approx::runtime {
namespace {

constexpr int kFullByte = 255;
constexpr int kByteToFull = 257;

/// Both libraries ask that their handlers do not return, and free their memory afterwards.
[[noreturn]] void refuse(const char *reason) {
  throw badInput("is an image that cannot be decoded (", printable(reason), "). Save it again");
}

struct PngReader {
  explicit PngReader(std::string_view bytes) : rest(bytes) {
    const auto fail = [](png_structp, const char *reason) { refuse(reason); };
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, fail);
    info = png_create_info_struct(png);
    if (!info) {
      png_destroy_read_struct(&png, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png, &rest, [](png_structp self, png_bytep into, size_t size) {
      auto &left = *static_cast<std::string_view *>(png_get_io_ptr(self));
      if (left.copy(reinterpret_cast<char *>(into), size) != size)
        refuse("it is cut short");
      left.remove_prefix(size);
    });
  }
  PngReader(const PngReader &) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  std::string_view rest;
  png_structp png = nullptr;
  png_infop info = nullptr;
};

[[noreturn]] void refuseJpeg(j_common_ptr jpeg) {
  char reason[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, reason);
  refuse(reason);
}

} // namespace

Pixels decodePng(std::string_view bytes, const CheckSize &checkSize) {
  PngReader reader(bytes);
  png_struct *const png = reader.png;
  // Gamma, colour profiles and the like change no pixel. Their checksums are still checked.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png, reader.info);
  const size_t height = png_get_image_height(png, reader.info);
  const size_t width = png_get_image_width(png, reader.info);
  checkSize(height, width);

  // Of 16 bits, Pillow keeps the upper 8 unless the image is plain grey.
  const bool keepsBothBytes = png_get_color_type(png, reader.info) == PNG_COLOR_TYPE_GRAY;
  png_set_expand_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);
  Pixels pixels(4 * height * width);
  for (int pass = 0; pass < passes; ++pass)
    for (size_t row = 0; row < height; ++row)
      png_read_row(png, reinterpret_cast<png_bytep>(&pixels[4 * row * width]), nullptr);
  png_read_end(png, reader.info);
  for (uint16_t &sample : pixels) {
    const auto *stored = reinterpret_cast<const uint8_t *>(&sample);
    sample = 256 * stored[0] + stored[keepsBothBytes ? 1 : 0];
  }
  return pixels;
}

Pixels decodeJpeg(std::string_view bytes, const CheckSize &checkSize) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = refuseJpeg;
  errors.emit_message = [](j_common_ptr self, int level) {
    if (level < 0) // After a warning it would make up the pixels that it could not read.
      refuseJpeg(self);
  };
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(
      &jpeg, jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  checkSize(jpeg.image_height, jpeg.image_width);

  const bool isCmyk = jpeg.out_color_space == JCS_CMYK;
  if (!isCmyk)
    jpeg.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&jpeg);
  std::vector<uint8_t> row(size_t{4} * jpeg.output_width);
  Pixels pixels;
  pixels.reserve(row.size() * jpeg.output_height);
  for (JSAMPROW into = row.data(); jpeg.output_scanline < jpeg.output_height;) {
    jpeg_read_scanlines(&jpeg, &into, 1);
    for (size_t at = 0; at < row.size(); at += 4) {
      // Inks are stored inverted, so a colour is what its ink leaves times what black leaves.
      const int lightness = isCmyk ? row[at + 3] : kFullByte;
      for (size_t c = 0; c < 3; ++c)
        pixels.push_back(kByteToFull * ((row[at + c] * lightness + kFullByte / 2) / kFullByte));
      pixels.push_back(UINT16_MAX);
    }
  }
  jpeg_finish_decompress(&jpeg);
  return pixels;
}

} // namespace approx::runtime
