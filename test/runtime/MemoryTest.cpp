// What the kernel says of memory, read from copies of its files.
#include "support/Memory.h"

#include "Scratch.h"

#include <filesystem>
#include <gtest/gtest.h>
#include <unistd.h>

namespace approx::runtime {
namespace {

class Available : public testing::Test {
protected:
  void write(const std::string &path, const std::string &text) {
    std::filesystem::create_directories(std::filesystem::path(scratch.path(path)).parent_path());
    scratch.write(path, text);
  }

  int64_t availableIn(const char *memberships) {
    write("proc/meminfo", "MemTotal:  900 kB\nMemFree:  10 kB\nMemAvailable:  100 kB\n");
    write("proc/self/cgroup", memberships);
    return availableMemory(scratch.path(""));
  }

  mock::Scratch scratch;
};

TEST_F(Available, TheLeastLimitOnTheWayUpCounts) {
  write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  write("sys/fs/cgroup/memory.max", "7000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n");
  EXPECT_EQ(availableIn("0::/jobs/mine\n"), 5000);
  EXPECT_EQ(availableIn("0::/\n"), 7000);
  // A container sees its own group as the root, under the host's name for it.
  EXPECT_EQ(availableIn("5:cpu:/jobs\n4:memory:/docker/1234\n"), 6000);
  EXPECT_EQ(availableIn(""), 100 << 10);
}

TEST_F(Available, WhatAGroupUsesIsTakenOffButForItsCaches) {
  write("sys/fs/cgroup/memory.max", "7000\n");
  write("sys/fs/cgroup/memory.current", "4000\n");
  write("sys/fs/cgroup/memory.stat", "anon 3700\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(availableIn("0::/\n"), 3300);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/memory.stat",
        "cache 30\nactive_file 1\ntotal_inactive_file 20\ntotal_active_file 10\n");
  EXPECT_EQ(availableIn("4:memory:/\n"), 1030);
}

TEST(DefaultLimit, IsAtMostHalfOfTheMachine) {
  EXPECT_GT(measureUsableMemory(), 0);
  EXPECT_LE(usableMemory(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2);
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
