// The forms of a table that are made on first use.
#include "MockModule.h"
#include "exec/Device.h"
#include "support/Error.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <cstring>
#include <random>
#include <thread>

namespace approx::runtime {
namespace {

/// Random constants, and what one packing of them should give.
template <typename Source, typename Target>
struct Case {
  Case(int64_t rows, int64_t columns, bool transposed, int scaledSides) {
    const int64_t matrices = 2;
    const int64_t stride = (transposed ? rows : columns) + 3;
    const int64_t count = matrices * rows * columns;
    std::mt19937 random(rows * columns);
    constants.resize(count + matrices * (rows + columns));
    for (double &number : constants)
      number = std::uniform_real_distribution(-2.0, 2.0)(random);
    const std::vector<Source> source(constants.begin(), constants.begin() + count);
    std::memcpy(constants.data(), source.data(), count * sizeof(Source));
    const double *rowScales = scaledSides & 1 ? &constants[count] : nullptr;
    const double *columnScales = scaledSides & 2 ? &constants[count + matrices * rows] : nullptr;

    expected.resize(matrices * (transposed ? columns : rows) * stride);
    for (int64_t at = 0; at < count; ++at) {
      const int64_t matrix = at / (rows * columns);
      const int64_t row = at / columns % rows;
      const int64_t column = at % columns;
      const double once = source[at] * (rowScales ? rowScales[matrix * rows + row] : 1);
      expected[transposed ? (matrix * columns + column) * stride + row
                          : (matrix * rows + row) * stride + column] =
          static_cast<Target>(once * (columnScales ? columnScales[matrix * columns + column] : 1));
    }
    const auto offsetOf = [&](const double *at) { return at ? 8 * (at - constants.data()) : -1; };
    const auto size = static_cast<int64_t>(expected.size() * sizeof(Target) + 63) / 64 * 64;
    packing = {-size,          size,          0,       offsetOf(rowScales), offsetOf(columnScales),
               matrices,       rows,          columns, transposed,          stride,
               sizeof(Source), sizeof(Target)};
  }

  bool isAt(const void *table) const {
    return std::memcmp(table, expected.data(), expected.size() * sizeof(Target)) == 0;
  }

  bool packsRightly() const {
    std::vector<Target> packed(packing.size / sizeof(Target));
    pack(packing, constants.data(), reinterpret_cast<char *>(packed.data()));
    return isAt(packed.data());
  }

  std::vector<double> constants;
  std::vector<Target> expected;
  approx_packing packing{};
};

TEST(Packing, GivesEachFormToTheBit) {
  for (const int64_t rows : {1, 16, 37})
    for (const int64_t columns : {1, 64, 131})
      for (const bool transposed : {false, true})
        for (const int sides : {0, 1, 2, 3}) {
          SCOPED_TRACE(concat(rows, 'x', columns, transposed ? " transposed " : " ", sides));
          EXPECT_TRUE((Case<float, float>(rows, columns, transposed, sides).packsRightly()));
          EXPECT_TRUE((Case<float, double>(rows, columns, transposed, sides).packsRightly()));
          EXPECT_TRUE((Case<double, float>(rows, columns, transposed, sides).packsRightly()));
          EXPECT_TRUE((Case<double, double>(rows, columns, transposed, sides).packsRightly()));
        }
}

TEST(Packing, ThreadsShareALargeTableInPieces) {
  const Case<float, double> table(700, 500, true, 3);
  constexpr int64_t kFirst = 0;
  mock::Module mock;
  mock.module.constants = table.constants.data();
  mock.module.packings = &table.packing;
  mock.module.packing_count = mock.programs[0].packing_count = 1;
  mock.module.packed_size = table.packing.size;
  mock.programs[0].packings = &kFirst;
  PackedTables tables(mock.module);
  const auto read = [&] {
    const auto *end = static_cast<const char *>(tables.readyFor(mock.programs[0]));
    EXPECT_TRUE(table.isAt(end + table.packing.offset));
  };
  const std::jthread other(read);
  read();
}

TEST(Packing, RoundsToNearestWhateverTheCallerDoes) {
  const Case<float, float> table(20, 20, false, 3);
  std::fesetround(FE_UPWARD);
  const bool isRight = table.packsRightly();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(isRight);
}

/// Its first program reads the first of two packed tables, and its second reads both.
class TwoTables : public testing::Test {
protected:
  void SetUp() override {
    packings[1].offset -= size;
    mock.module.constants = table.constants.data();
    mock.module.packings = packings;
    mock.module.packing_count = 2;
    mock.module.packed_size = 2 * size;
    for (const int index : {0, 1}) {
      mock.programs[index].packings = kIndices;
      mock.programs[index].packing_count = index + 1;
    }
  }

  std::unique_ptr<Device> open(approx_verifier &verifier, int64_t memory, int programs) {
    approx_options options{};
    options.memory = memory;
    Needs needs;
    needs.makesRows = true;
    for (int index = 0; index < programs; ++index)
      needs.programs.push_back(&mock.programs[index]);
    return openDevice(verifier, options, needs);
  }

  static constexpr int64_t kIndices[] = {0, 1};
  const Case<float, double> table{512, 509, true, 2};
  const int64_t size = table.packing.size;
  approx_packing packings[2] = {table.packing, table.packing};
  mock::Module mock;
};

TEST_F(TwoTables, OnlyWhatAProgramReadsIsPacked) {
  PackedTables tables(mock.module);
  const auto *end = static_cast<const char *>(tables.readyFor(mock.programs[0]));
  EXPECT_TRUE(table.isAt(end - size));
  EXPECT_EQ(std::count(end - 2 * size, end - size, 0), size);
  EXPECT_EQ(tables.readyFor(mock.programs[1]), end);
  EXPECT_TRUE(table.isAt(end - 2 * size));
}

TEST_F(TwoTables, NoThreadSeesAnUnfinishedTable) {
  PackedTables tables(mock.module);
  std::vector<std::jthread> threads;
  for (const int index : {0, 1, 0, 1})
    threads.emplace_back([&, index] {
      const auto *end = static_cast<const char *>(tables.readyFor(mock.programs[index]));
      EXPECT_TRUE(table.isAt(end - (index + 1) * size));
    });
}

TEST_F(TwoTables, EachCountsOnceAgainstTheMemoryLimit) {
  approx_verifier verifier(mock.module);
  const int64_t limit = 2 * size + 6 * kMegabyte;
  const int64_t withOne = open(verifier, limit, 1)->workspaceSize(0);
  EXPECT_NEAR(withOne - open(verifier, limit, 2)->workspaceSize(0), size, 64 * kKilobyte);
  EXPECT_THROW(open(verifier, 2 * size, 2), Error);
}

TEST_F(TwoTables, ALateProgramPaysForItsTablesFromTheWorkspace) {
  approx_verifier verifier(mock.module);
  const std::unique_ptr<Device> device = open(verifier, 2 * size + 6 * kMegabyte, 1);
  const int64_t before = device->workspaceSize(0);
  for (int times = 0; times < 2; ++times) {
    EXPECT_TRUE(device->admit(0, mock.programs[1]));
    EXPECT_EQ(device->workspaceSize(0), before - size);
  }
  EXPECT_FALSE(device->growWorkspace(0));
  EXPECT_FALSE(open(verifier, size + 5 * kMegabyte, 1)->admit(0, mock.programs[1]));
}

} // namespace
} // namespace approx::runtime
