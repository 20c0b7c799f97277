#include "Scratch.h"
#include "formats/Broadcast.h"
#include "formats/Headings.h"

#include <gmock/gmock.h>
#include <numeric>
#include <zlib.h>

namespace approx::runtime {
namespace {

using mock::bytesOf;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

class Formats : public testing::Test {
protected:
  std::vector<double> valuesAt(const std::string &source) {
    const Array array = readArray(source, {}, Allowance(limit, 0));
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

  std::string gzip(const std::string &bytes) {
    gzFile file = gzopen(scratch.path("z").c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return scratch.read("z");
  }

  mock::Scratch scratch;
  Shape shape;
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

TEST_F(Formats, AFractionIsRoundedOnce) {
  EXPECT_THAT(valuesAt("8/255,-1/3, +1 / 2"), ElementsAre(8.0 / 255, -1.0 / 3, 0.5));
  EXPECT_THAT(values("eps;more\n2/255;0/1\n"), ElementsAre(2.0 / 255, 0));
  ASSERT_NE(0.3 / 0.1, 3);
  EXPECT_EQ(parseNumber("0.3/0.1"), 3);
  EXPECT_EQ(parseNumber("\u22120.485/.2290"), -485.0 / 229);
  for (const char *bad : {"1/0", "1/", "/2", "./5", "1/2/3", "01/02", "1/-2", "--1/2", "1e3/2",
                          "-/2", "9007199254740993/3", "1/0.0000000000000001"})
    EXPECT_EQ(parseNumber(bad), std::nullopt) << bad;
}

TEST_F(Formats, AnEmptyCellIsNamed) {
  EXPECT_THAT(refusal("1,,2\n"), HasSubstr("line 1, column 2 is empty"));
  EXPECT_THAT(refusal("1,2\n3,\n"), HasSubstr("line 2, column 2 is empty"));
  EXPECT_THAT(refusal("1,\n3,4\n"), HasSubstr("line 1, column 2 is empty"));
}

/// The values of a table's one row, in the model's order.
std::string matched(const std::string &table, const std::vector<Tensor> &tensors) {
  try {
    Allowance allowance(kMegabyte, 0);
    Array array = parseTable(table, allowance);
    matchColumns(array, tensors, "x", allowance);
    std::string text;
    for (int64_t at = 0; at < elementCount(array.shape); ++at)
      text += concat(static_cast<const double *>(array.data)[at]);
    return text;
  } catch (const Error &error) {
    return error.what();
  }
}

TEST(Headings, ColumnsAreMatchedByName) {
  const std::vector<Tensor> model{{"speed", {1, 1}}, {"gap", {1, 2}}};
  for (const char *table :
       {"speed,gap,gap\n4,5,6", "gap,gap,speed\n5,6,4", "gap[1] speed gap[0]\n6 4 5",
        "Gap 2 (m);Speed (m/s);Gap 1 (m)\n6;4;5", "# gap_0,gap_1,speed\n5 6 4", "a,b,c\n4,5,6",
        "Run A\n,gap0,gap1,speed\n,m,m,m/s\n,5,6,4", "speed,near,far\n4,5,6", "X_2,X_0,X_1\n6,4,5"})
    EXPECT_EQ(matched(table, model), "456") << table;
  EXPECT_EQ(matched("gap,gap,speed,speed to,gap to,gap to\n5,6,4,7,8,9", model), "456789");
  EXPECT_EQ(matched("x,y,z\n4,5,6", {{"x", {3}}}), "456");
  EXPECT_EQ(matched("a,A\n5,4", {{"A", {1}}, {"a", {1}}}), "45");
}

TEST(Headings, TitlesAndRemarksMisleadNoColumn) {
  const std::vector<Tensor> model{{"speed", {1}}, {"gap", {1}}, {"lead", {1}}};
  for (const char *table :
       {"gap,lead,speed\n# speed is measured\n5,6,4", "gap lead speed\n# speed is measured\n5 6 4",
        "x[2],x[1],x[0]\n# x in metres\n6,5,4", "gap,lead,speed,note\n5,6,4,",
        "# the initial speed values\n4,5,6", "# speed, then the gap\n4 5 6",
        "gap [m] lead [m] speed (m/s)\n5 6 4",
        "gap,lead,speed\n# speed in m/s, gap in m, lead in m\n5,6,4",
        "# speed in m/s, the others, in m\nx[2],x[1],x[0]\n6,5,4"})
    EXPECT_EQ(matched(table, model), "456") << table;
  for (const char *table : {"# columns: x2 x1 x0\n6 5 4", "# columns: gap lead speed\n5 6 4"})
    EXPECT_THAT(matched(table, model), HasSubstr("later than the model has it")) << table;
  for (const char *table : {"# gap lead velocity\n5 6 4", "# near far speed\n5,6,4",
                            "# speed in m/s, gap in m, lead in m\ngap,lead,v\n5,6,4"})
    EXPECT_THAT(matched(table, model), HasSubstr("is not where the model has")) << table;
  EXPECT_THAT(matched("# gap lead speed\n# speed, gap, lead\n5 6 4", model),
              HasSubstr("different orders"));
}

TEST(Headings, NamesThatSettleNoOrderAreRefused) {
  const std::vector<Tensor> model{{"speed", {1, 1}}, {"gap", {1, 2}}};
  for (const char *table : {"near,far,speed\n5,6,4", "gap,gap,\n5,6,4", "speed,speed,gap\n4,5,6",
                            "speed,gap9,gap7\n4,5,6", "speed,speed,gap,gap,gap,gap\n4,7,5,8,6,9"})
    EXPECT_THAT(matched(table, model), HasSubstr("is not where the model has")) << table;
}

/// The rows that the numbers 1, 2, 3 and so on give, in an array of this shape.
std::string spreadOut(const Shape &shape, const Spread &spread, bool isTable = false) {
  std::vector<double> values(elementCount(shape));
  std::iota(values.begin(), values.end(), 1);
  Array array(shape, values);
  array.isTable = isTable;
  try {
    const approx_array rows = broadcast(array, spread, Allowance(kMegabyte, 0));
    std::string text;
    for (int64_t at = 0; at < rows.rows * rows.columns; ++at)
      text += concat(at > 0 && at % rows.columns == 0 ? " " : "",
                     static_cast<const double *>(rows.data)[at]);
    return text;
  } catch (const Error &error) {
    return error.what();
  }
}

TEST(Broadcast, TakesANumberForEachInputQueryOrChannel) {
  EXPECT_EQ(spreadOut({}, {{2}, 5}), "1");
  EXPECT_EQ(spreadOut({2, 1}, {{2}, 1}), "12");
  EXPECT_EQ(spreadOut({2, 2}, {{2}, 2}), "12 34");
  EXPECT_EQ(spreadOut({3, 1}, {{2}, 1}), "1 2 3");
  EXPECT_EQ(spreadOut({2, 1}, {{2}, 2, true}), "1 2");
  const Spread image{{2, 1, 3}, 2};
  for (const Shape &shape : {Shape{2}, {1, 2}, {2, 1, 1}, {1, 2, 1, 1}})
    EXPECT_EQ(spreadOut(shape, image), "111222");
  for (const Shape &shape : {Shape{2, 1}, {2, 1, 1, 1}})
    EXPECT_EQ(spreadOut(shape, image), "1 2");
  for (const Shape &shape : {Shape{2, 2}, {2, 2, 1, 1}})
    EXPECT_EQ(spreadOut(shape, image), "111222 333444");
  EXPECT_EQ(spreadOut({2}, {{3, 1, 2}, 1}), "121212");
  EXPECT_EQ(spreadOut({2, 1}, {{2, 1, 3}, 5}, true), "111222");
}

TEST(Broadcast, RefusesWhatCouldBeReadInTwoWays) {
  EXPECT_THAT(spreadOut({2, 1}, {{2}, 2}), HasSubstr("could be one for each query"));
  EXPECT_THAT(spreadOut({3}, {{3, 4, 3}, 1}), HasSubstr("as [1, 1, 1, 3] or as [1, 3, 1, 1]"));
  EXPECT_THAT(spreadOut({3, 1}, {{3, 4}, 3}), HasSubstr("[3, 1, 1] (one for each query)"));
  EXPECT_THAT(spreadOut({3, 1}, {{3, 4, 4}, 3}, true), HasSubstr("could be read as"));
  EXPECT_THAT(spreadOut({4}, {{3, 4, 4}, 4}), HasSubstr("for each query, as [4, 1]"));
  EXPECT_THAT(spreadOut({4}, {{6, 4}, 4}), HasSubstr("is as long as the queries"));
  EXPECT_THAT(spreadOut({4, 1}, {{3}, 5}), HasSubstr("as [5, 1]"));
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
