// Images give the pixels that Pillow reads, or are refused.
#include "formats/Array.h"

#include <gmock/gmock.h>
#include <zlib.h>

namespace approx::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

std::vector<double> values(std::string_view bytes, const Shape &shape) {
  Allowance allowance(kMegabyte, 0);
  const Array array = parseImage(bytes, shape, allowance);
  const auto *first = static_cast<const double *>(array.data);
  return {first, first + elementCount(shape)};
}

std::string refusal(std::string_view bytes, const Shape &shape) {
  try {
    values(bytes, shape);
  } catch (const Error &error) {
    return error.what();
  }
  return "was accepted";
}

std::string fromHex(std::string_view hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
  return bytes;
}

std::vector<double> scaled(std::string_view hex) {
  std::vector<double> shares;
  for (const unsigned char byte : fromHex(hex))
    shares.push_back(byte / 255.0);
  return shares;
}

std::string bigEndian(uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

std::string chunk(const std::string &type, const std::string &data) {
  const std::string body = type + data;
  return bigEndian(data.size()) + body +
         bigEndian(crc32(0, reinterpret_cast<const Bytef *>(body.data()), body.size()));
}

std::string deflated(const std::string &bytes) {
  std::string packed(256, '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef *>(packed.data()), &size,
           reinterpret_cast<const Bytef *>(bytes.data()), bytes.size());
  return packed.substr(0, size);
}

enum ColourType : char { kGrey = 0, kColour = 2, kPalette = 3, kGreyAndAlpha = 4 };

/// One row of two pixels.
std::string png(char bits, ColourType type, const std::string &packedRows,
                const std::string &chunks = "", char isInterlaced = 0) {
  const std::string header =
      bigEndian(2) + bigEndian(1) + std::string{bits, type, 0, 0, isInterlaced};
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunks + chunk("IDAT", packedRows) +
         chunk("IEND", "");
}

// Pillow 12 wrote these, 4 high and 6 wide, and read the pixels that follow each.
constexpr std::string_view kProgressiveAndSubsampled =
    "ffd8ffe000104a46494600010100000100010000ffdb0043001b12141714111b1716171e1c1b2028422b282525"
    "28513a3d3042605565645f555d5b6a7899816a7190735b5d85b586909ea3abadab6780bcc9baa6c799a8aba4ff"
    "db0043011c1e1e2823284e2b2b4ea46e5d6ea4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4"
    "a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4a4ffc20011080004000603012200021101031101ffc400"
    "1500010100000000000000000000000000000002ffc40014010100000000000000000000000000000002ffda00"
    "0c03010002100310000001908fffc400161001010100000000000000000000000000020111ffda000801010001"
    "0502570fffc4001511010100000000000000000000000000000011ffda0008010301013f018fffc40015110101"
    "00000000000000000000000000000100ffda0008010201013f010bffc400151001010000000000000000000000"
    "0000000011ffda0008010100063f02afffc40017100100030000000000000000000000000011000131ffda0008"
    "010100013f21b49a93ffda000c03010002000300000010fbffc400161101010100000000000000000000000000"
    "010031ffda0008010301013f1042e5ffc40017110003010000000000000000000000000000011131ffda000801"
    "0201013f1044c3ffc4001810010003010000000000000000000000001100012131ffda0008010100013f106e5d"
    "8eaf01e4ffd9";
constexpr std::string_view kProgressivePixels =
    "639b5084c07692d08d6db3747aca8f8bdea6729e616f9f63548951306c3943865a58a176647958657e5e5b795d"
    "6c92797ba894508372636f5b707f6c758779b9d3c8b8dbd5436a67";
constexpr std::string_view kCmyk =
    "ffd8ffee000e41646f626500640000000000ffdb004300a06e788c7864a08c828cb4aaa0bef0fffff0dcdcf0ff"
    "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc000"
    "140800040006044311004d11005911004b1100ffc400160001010100000000000000000000000000020001ffc4"
    "001e100100010402030000000000000000000001000211122131516171b1ffda000e0443004d0059004b00003f"
    "00d394eadf3cc35389a385245225d588a4c9367a9fffd9";
constexpr std::string_view kCmykPixels =
    "13002528031917191637332381173451423f0622344f1a241736152b3a105b1a11422712827831b73f273d591e"
    "3c591c5d2a202d26234d9f568d3b4f1d514c3d795ea747869228aa";

TEST(Images, FollowTheModelsLayout) {
  const std::string image = png(8, kColour, deflated("\0\xff\0\x33\0\x66\xff"s));
  EXPECT_THAT(values(image, {3, 1, 2}), ElementsAre(1, 0, 0, 0.4, 0.2, 1));
  EXPECT_THAT(values(image, {1, 2, 3}), ElementsAre(1, 0, 0.2, 0, 0.4, 1));
  EXPECT_THAT(refusal(image, {3, 4, 4}),
              HasSubstr("1 high and 2 wide, but the shape needed is [3, 4, 4]"));
  EXPECT_THAT(refusal(image, {2}), HasSubstr("in colour"));
  EXPECT_THAT(values(png(8, kGreyAndAlpha, deflated("\0\x33\xff\0\xff"s)), {2}),
              ElementsAre(0.2, 0));
}

TEST(Images, EachKindOfPngHasPillowsPixels) {
  const std::string row = deflated("\0\x33\x66"s);
  const std::string palette = chunk("PLTE", "\x33\x33\x33\xff\xff\xff");
  EXPECT_THAT(values(png(8, kGrey, row, chunk("gAMA", bigEndian(100000))), {2}),
              ElementsAre(0.2, 0.4));
  EXPECT_THAT(values(png(8, kGrey, row, chunk("iCCP", "no profile")), {2}), ElementsAre(0.2, 0.4));
  EXPECT_THAT(values(png(8, kGrey, deflated("\0\x33\0\x66"s), "", 1), {2}), ElementsAre(0.2, 0.4));
  EXPECT_THAT(values(png(4, kGrey, deflated("\0\x3f"s)), {2}), ElementsAre(0.2, 1));
  EXPECT_THAT(values(png(1, kPalette, deflated("\0\x80"s), palette), {2}), ElementsAre(1, 0.2));
  EXPECT_THAT(values(png(16, kGrey, deflated("\0\1\2\xff\xff"s)), {2}),
              ElementsAre(258.0 / 65535, 1));
  EXPECT_THAT(
      values(png(16, kColour, deflated("\0\x33\xff\x66\0\xff\1\0\0\0\xff\0\0"s)), {1, 2, 3}),
      ElementsAre(0.2, 0.4, 1, 0, 0, 0));
  EXPECT_THAT(refusal(png(8, kGreyAndAlpha, deflated("\0\x33\x09\0\xff"s)), {2}),
              HasSubstr("transparent"));
  EXPECT_THAT(refusal(png(1, kPalette, deflated("\0\x80"s), palette + chunk("tRNS", "\x7f")), {2}),
              HasSubstr("transparent"));
}

TEST(Images, JpegHasPillowsPixels) {
  EXPECT_EQ(values(fromHex(kProgressiveAndSubsampled), {4, 6, 3}), scaled(kProgressivePixels));
  EXPECT_EQ(values(fromHex(kCmyk), {4, 6, 3}), scaled(kCmykPixels));
}

TEST(Images, NoDamagedPngIsRead) {
  const std::string row = deflated("\0\x33\x66"s);
  const std::string image = png(8, kGrey, row, chunk("tEXt", "a\0b"s));
  for (size_t at = 4; at < image.size(); ++at) {
    std::string flipped = image;
    flipped[at] ^= 1;
    EXPECT_THAT(refusal(flipped, {2}), HasSubstr("cannot be decoded")) << at;
    EXPECT_THAT(refusal(image.substr(0, at), {2}), HasSubstr("cut short")) << at;
  }
  std::string badSum = row; // Its chunk's own checksum is right.
  badSum.back() ^= 1;
  EXPECT_THAT(refusal(png(8, kGrey, badSum), {2}), HasSubstr("incorrect data check"));
}

TEST(Images, NoJpegIsFilledIn) {
  const std::string image = fromHex(kCmyk);
  for (size_t size = 3; size < image.size(); ++size)
    EXPECT_THAT(refusal(image.substr(0, size), {4, 6, 3}), HasSubstr("cannot be decoded")) << size;
  EXPECT_THAT(refusal(image.substr(0, image.size() - 12) + "\xff\xd9", {4, 6, 3}),
              HasSubstr("Corrupt JPEG data"));
}

} // namespace
} // namespace approx::runtime
