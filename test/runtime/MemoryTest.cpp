// What the kernel says of memory, read from copies of its files.
#include "Support/Memory.h"

#include "Scratch.h"

#include <filesystem>
#include <gtest/gtest.h>

namespace approx::runtime {
namespace {

TEST(ControlGroups, TheLeastLimitOnTheWayUpCounts) {
  mock::Scratch scratch;
  std::filesystem::create_directories(scratch.path("jobs/mine"));
  std::filesystem::create_directories(scratch.path("memory"));
  scratch.write("jobs/mine/memory.max", "max\n");
  scratch.write("jobs/memory.max", "5000\n");
  scratch.write("memory.max", "7000\n");
  scratch.write("memory/memory.limit_in_bytes", "6000\n");
  const auto limitFor = [&](const char *memberships) {
    scratch.write("cgroup", memberships);
    return controlGroupLimit(scratch.path("cgroup"), scratch.path(""));
  };
  EXPECT_EQ(limitFor("0::/jobs/mine\n"), 5000);
  EXPECT_EQ(limitFor("0::/\n"), 7000);
  // A container sees its own group as the root, under the host's name for it.
  EXPECT_EQ(limitFor("5:cpu:/jobs\n4:memory:/docker/1234\n"), 6000);
  EXPECT_EQ(limitFor(""), INT64_MAX);
}

TEST(Mappings, OnlyReadableFilesCount) {
  mock::Scratch scratch;
  std::string lines = "1000-3000 r-xp 00000000 fe:00 77   /a file\n"
                      "3000-7000 ---p 00002000 fe:00 77   /a file\n"
                      "7000-f000 rw-p 00000000 00:00 0 \n"
                      "ffffffffff600000-ffffffffff601000 r-xp 00000000 00:00 0   [vsyscall]\n";
  for (int file = 0; file < 200; ++file)
    lines += "7f0000010000-7f0000011000 r--s 00000000 fe:00 78   /other\n";
  scratch.write("maps", lines);
  EXPECT_EQ(mappedFileBytes(scratch.path("maps")), 0x2000 + 200 * 0x1000);
}

} // namespace
} // namespace approx::runtime
