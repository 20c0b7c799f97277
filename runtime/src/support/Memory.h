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

/// What could be had without swapping, under the limits of this process's control groups and of
/// those above them. The kernel's files are read from under `root`.
int64_t availableMemory(const std::string &root);

/// What work may take without a limit of the user's: half of what is available now, or of what is
/// left under `ulimit`. It takes longer than a small query.
int64_t measureUsableMemory();

/// The latest such measurement.
int64_t usableMemory();

} // namespace approx::runtime
