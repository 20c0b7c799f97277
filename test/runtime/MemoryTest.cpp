// The limits of control groups, read from a copy of the kernel's layout.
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

} // namespace
} // namespace approx::runtime
