// How much memory this process has, and how much it may have.
#pragma once

#include <cstdint>
#include <string>

namespace approx::runtime {

/// What this process can have in memory without allocating more. Mapped files count whole, but for
/// `countedElsewhere` bytes: how much of them is resident differs by megabytes between runs.
int64_t heldMemory(int64_t countedElsewhere);

/// The size of the readable mappings of files that a file like /proc/self/maps lists.
int64_t mappedFileBytes(const std::string &mappings);

/// What work may take without a limit of the user's: the machine's memory, or what was left at the
/// first call under the caps of a container, a job scheduler or `ulimit`.
int64_t usableMemory();

/// The least limit of the control groups that a file like /proc/self/cgroup lists, and of those
/// above them. INT64_MAX if there is none.
int64_t controlGroupLimit(const std::string &memberships, const std::string &mountPoint);

} // namespace approx::runtime
