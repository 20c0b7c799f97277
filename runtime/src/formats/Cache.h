// Keeps compiled code between runs, in the user's cache folder. The compiler uses it too.
//
// Any number of processes may share it. A cache that is damaged, read-only or missing only costs
// time. An entry's key must hold everything that its contents depend on.
#pragma once

#include "formats/File.h"

#include <optional>

namespace approx::runtime::cache {

/// The entries that were used least recently go, until the rest fit in this or only one is left.
constexpr int64_t kMostBytes = 2048 * kMegabyte;

/// What `remember` was given for this key, whole, or nothing.
std::optional<Bytes> recall(std::string_view key);

/// False if the entry could not be written.
bool remember(std::string_view key, std::string_view contents);

} // namespace approx::runtime::cache
