#include "Scratch.h"

#include <gmock/gmock.h>
#include <stb/stb_image_write.h>
#include <zlib.h>

namespace approx::runtime {
namespace {

using mock::bytesOf;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

class Formats : public testing::Test {
protected:
  std::vector<double> valuesAt(const std::string &source) {
    const Array array = readArray(source, imageShape, Allowance(limit, 0));
    shape = array.shape;
    const int64_t count = elementCount(shape);
    if (array.type == APPROX_FLOAT32)
      return {static_cast<const float *>(array.data),
              static_cast<const float *>(array.data) + count};
    return {static_cast<const double *>(array.data),
            static_cast<const double *>(array.data) + count};
  }

  std::vector<double> values(std::string_view bytes) { return valuesAt(scratch.write("a", bytes)); }

  std::string refusal(std::string_view bytes) {
    try {
      values(bytes);
    } catch (const Error &error) {
      return error.what();
    }
    return "was accepted";
  }

  std::string png(int width, int height, int channels, const std::vector<uint8_t> &pixels) {
    stbi_write_png(scratch.path("p").c_str(), width, height, channels, pixels.data(), 0);
    return scratch.read("p");
  }

  std::string gzip(const std::string &bytes) {
    gzFile file = gzopen(scratch.path("z").c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return scratch.read("z");
  }

  mock::Scratch scratch;
  Shape shape;
  Shape imageShape;
  int64_t limit = 64 * kMegabyte;
};

std::string npy(std::string_view type, std::string_view shape, const std::string &data,
                std::string_view columnMajor = "False") {
  const std::string header =
      concat("{'descr': '", type, "', 'fortran_order': ", columnMajor, ", 'shape': ", shape, "}\n");
  return concat("\x93NUMPY\1\0"s, static_cast<char>(header.size()), '\0', header, data);
}

TEST_F(Formats, NpyOfEveryKindOfElement) {
  EXPECT_THAT(values(npy("|b1", "(2,)", "\1\0"s)), ElementsAre(1, 0));
  EXPECT_THAT(values(npy("|i1", "(1,)", "\xff")), ElementsAre(-1));
  EXPECT_THAT(values(npy("|u1", "(1,)", "\xff")), ElementsAre(255));
  EXPECT_THAT(values(npy(">i2", "(1L,)", "\xff\xfe")), ElementsAre(-2));
  EXPECT_THAT(values(npy("<u4", "()", "\0\0\0\x80"s)), ElementsAre(0x1p31));
  EXPECT_THAT(values(npy("<i8", "(1,)", bytesOf<int64_t>({-5}))), ElementsAre(-5));
  EXPECT_THAT(values(npy("<f4", "(1,)", bytesOf<float>({0.1F}))), ElementsAre(double{0.1F}));
  EXPECT_THAT(values(npy(">f4", "(1,)", "\xbf\xc0\0\0"s)), ElementsAre(-1.5));
  EXPECT_THAT(values(npy("<f16", "(1,)", bytesOf<long double>({0.1L}))), ElementsAre(0.1));
  EXPECT_THAT(values(npy("<f2", "(4,)", bytesOf<uint16_t>({0xbe00, 1, 0x7bff, 0x7c00}))),
              ElementsAre(-1.5, 0x1p-24, 65504, HUGE_VAL));
}

TEST_F(Formats, ColumnMajorNpyIsReordered) {
  EXPECT_THAT(values(npy("|u1", "(2, 3, 2)", "\0\6\2\10\4\12\1\7\3\11\5\13"s, "True")),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST_F(Formats, WrittenNpyReadsBack) {
  EXPECT_EQ(npyHeader({2, 1}).size() % 64, 0U);
  EXPECT_THAT(values(mock::npyOf({2, 1}, {0.1, -3})), ElementsAre(0.1, -3));
  EXPECT_THAT(shape, ElementsAre(2, 1));
}

TEST_F(Formats, BadNpyIsRefused) {
  EXPECT_THAT(refusal(npy("<f8", "(2,)", "12345678")), HasSubstr("takes 16 bytes, and it has 8"));
  EXPECT_THAT(refusal(npy("<c8", "(1,)", "12345678")), HasSubstr("not real numbers"));
  EXPECT_THAT(refusal(npy("|O", "(1,)", "pickle")), HasSubstr("not real numbers"));
  EXPECT_THAT(refusal(npy("<f8", "(-1,)", "")), HasSubstr("damaged"));
  EXPECT_THAT(refusal(npy("<f8", "(4294967296, 4294967296)", "")), HasSubstr("too large"));
  EXPECT_THAT(refusal(npy("<f8", "(1,)", "").substr(0, 20)), HasSubstr("ends within its header"));
  EXPECT_THAT(refusal("PK\3\4"), HasSubstr(".npz"));
}

TEST_F(Formats, TablesAsPeopleSaveThem) {
  for (const std::string &text :
       {"0.5,-2\n3,4"s, "0.5 -2\r3\t4\r"s, "\ufeff0.5, -2,\r\n\r\n+3, 4e0,\r\n,,\r\n"s,
        "sep=;\nRun of 2024\n\nx;y\n0,5;\u22122\n3;4\n"s, "x1\tx2\n0,5\t-2\n3\t4\n"s,
        "\"0,5\",\"-2\"\n\"3\",\"4\"\n"s, "# saved by numpy\n[[.5, -2],\n [3, 4]]\n"s,
        ",0.5,-2\n,3,4\n"s, "\xff\xfe.\0005\0\t\0-\0002\0\n\0003\0\t\0004\0"s}) {
    EXPECT_THAT(values(text), ElementsAre(0.5, -2, 3, 4)) << text;
    EXPECT_THAT(shape, ElementsAre(2, 2)) << text;
  }
  EXPECT_THAT(values("TRUE,false"), ElementsAre(1, 0));
}

TEST_F(Formats, DoubtfulTablesAreRefused) {
  EXPECT_THAT(refusal("1,2\n3\n"), HasSubstr("line 2 has 1 cell and line 1 has 2"));
  EXPECT_THAT(refusal("1,,2\n"), HasSubstr("line 1, column 2"));
  EXPECT_THAT(refusal("1,234;5\n"), HasSubstr("thousands separator"));
  EXPECT_THAT(refusal("1,5;2.5\n"), HasSubstr("thousands separator"));
  EXPECT_THAT(refusal("#N/A,#N/A\n1,2\n"), HasSubstr("\"#N/A\" is not a number"));
  EXPECT_THAT(refusal("0.5x\n1\n"), HasSubstr("\"0.5x\" is not a number"));
  EXPECT_THAT(refusal("0,1,2\n0.5,1,2\n"), HasSubstr("column names"));
  EXPECT_THAT(refusal(",0,1\n0,0.5,1\n"), HasSubstr("index column"));
  EXPECT_THAT(refusal("x,y\n"), HasSubstr("holds no numbers"));
  EXPECT_THAT(refusal(""), HasSubstr("holds no numbers"));
}

TEST_F(Formats, ADirtyFirstRowIsNoHeading) {
  for (const char *text : {"?\n3\n", "~2\n3\n", "O.5\n3\n", "-\n3\n", "null\n3\n", "label\n<1\n3\n",
                           "?,?\n1,2\n", "x 2\n3 4\n", "label\nabout 2\n3\n", "\uff12\n3\n"})
    EXPECT_THAT(refusal(text), HasSubstr("could be a heading, or a row")) << text;
  for (const char *text : {"label\n3\n", "x1\n---\n3\n", "Run 2024\nlabel\n3\n",
                           "Labels of run 2\n3\n", "\u03b5\n3\n"})
    EXPECT_THAT(values(text), ElementsAre(3)) << text;
}

TEST_F(Formats, OnlyZeroIsReadAsZero) {
  EXPECT_EQ(parseNumber("0.00e5"), 0);
  EXPECT_LT(parseNumber("-1e-400"), 0);
  EXPECT_GT(parseNumber("0.01e-999"), 0);
}

TEST_F(Formats, InlineListIsOneRow) {
  EXPECT_THAT(valuesAt("-1,0.5"), ElementsAre(-1, 0.5));
  EXPECT_THAT(valuesAt("[1 2e-3  3]"), ElementsAre(1, 2e-3, 3));
  EXPECT_THAT(shape, ElementsAre(1, 3));
  EXPECT_THROW(valuesAt("1,,2"), Error);
}

TEST_F(Formats, GzipIsUnpackedOrRefused) {
  const std::string packed = gzip(mock::npyOf({2}, {1, 2}));
  EXPECT_THAT(values(packed), ElementsAre(1, 2));
  EXPECT_THAT(refusal(packed.substr(0, packed.size() - 5)), HasSubstr("cut short"));
}

TEST_F(Formats, ReadingKeepsToTheMemoryLimit) {
  limit = kMegabyte;
  const std::string large(2 * kMegabyte, '\n');
  EXPECT_THAT(refusal(large), HasSubstr("needs at least 3M"));
  EXPECT_THAT(refusal(gzip(large)), HasSubstr("memory limit of 1M"));
}

TEST_F(Formats, ImageFollowsTheModelsLayout) {
  const std::string image = png(2, 1, 3, {255, 0, 51, 0, 102, 255});
  imageShape = {3, 1, 2};
  EXPECT_THAT(values(image), ElementsAre(1, 0, 0, 0.4, 0.2, 1));
  imageShape = {1, 2, 3};
  EXPECT_THAT(values(image), ElementsAre(1, 0, 0.2, 0, 0.4, 1));
  imageShape = {3, 4, 4};
  EXPECT_THAT(refusal(image), HasSubstr("1 high and 2 wide, but the shape needed is [3, 4, 4]"));
  imageShape = {2};
  EXPECT_THAT(refusal(image), HasSubstr("in colour"));
  EXPECT_THAT(values(png(2, 1, 4, {51, 51, 51, 255, 0, 0, 0, 255})), ElementsAre(0.2, 0));
  EXPECT_THAT(refusal(png(2, 1, 2, {51, 9, 0, 255})), HasSubstr("transparent"));
  EXPECT_THAT(refusal(image.substr(0, 45)), HasSubstr("cannot be decoded"));
}

TEST_F(Formats, JpegIsScaled) {
  const std::vector<uint8_t> grey(64, 102);
  stbi_write_jpg(scratch.path("j").c_str(), 8, 8, 1, grey.data(), 100);
  imageShape = {1, 8, 8};
  EXPECT_THAT(valuesAt(scratch.path("j")), Each(DoubleNear(0.4, 0.005)));
}

TEST(Shapes, LeadingAxisCountsQueries) {
  const auto rows = [](const Shape &shape, const std::vector<Shape> &items) {
    return asRows(Array(shape, {}), items).rows;
  };
  const std::vector<Shape> image{{3, 4, 5}, {60}};
  EXPECT_EQ(rows({3, 4, 5}, image), 1);
  EXPECT_EQ(rows({60, 1}, image), 1);
  EXPECT_EQ(rows({7, 1, 3, 4, 5}, image), 7);
  EXPECT_EQ(rows({7, 60}, image), 7);
  EXPECT_EQ(rows({7}, {{1}}), 7);
  EXPECT_THROW(rows({1, 7}, {{1}}), Error);
  EXPECT_THROW(rows({0, 60}, image), Error);
  EXPECT_THAT([&] { rows({4, 5, 3}, image); },
              testing::ThrowsMessage<Error>(HasSubstr("[4, 5, 3], but one query needs [3, 4, 5]")));
}

} // namespace
} // namespace approx::runtime
