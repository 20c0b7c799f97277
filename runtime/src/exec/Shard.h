// The queries that one of several processes answers.
#pragma once

#include "approx/core.h"

namespace approx::runtime {

struct Shard {
  int64_t first;
  int64_t end;

  int64_t size() const { return end - first; }
};

/// The earlier shards take what does not divide evenly.
inline Shard shardOf(const approx_options &options, int64_t queries) {
  const int64_t shards = options.shards > 0 ? options.shards : 1;
  const auto start = [&](int64_t shard) {
    const int64_t spare = queries % shards;
    return shard * (queries / shards) + (shard < spare ? shard : spare);
  };
  return {start(options.shard), start(options.shard + 1)};
}

} // namespace approx::runtime
