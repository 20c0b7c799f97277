// Some of a batch's queries, which are on the card together. The host sends them, queues the
// program's launches, and waits once.
#pragma once

#include "exec/Batch.h"
#include "exec/cuda/Lane.h"

namespace approx::runtime::cuda {

class Flight {
public:
  Flight(const Card &card, Lane &lane, Batch &batch, const int32_t *stop);

  /// The most that each query takes of the lane's memory, apart from a slice of the workspace.
  int64_t recordBytes() const;
  /// What a flight takes besides.
  int64_t sharedBytes() const;

  /// Whether the program is one launch, whose blocks can use a slice for one query after another.
  bool reusesSlices() const;

  struct Seats {
    int64_t first, queries;
    int64_t slices, sliceBytes;
  };

  /// False if it was stopped, and then the queries' outcomes are left as they were.
  bool run(const Seats &seats);

  bool isStopped() const;

private:
  Address take(int64_t bytes);
  void send(const Seats &seats);
  approx_buffer sendLoan(const approx_array &array, const Seats &seats);
  bool start(const Seats &seats);
  void collect(const Seats &seats);
  void queueEvents(char *to, int64_t count, const Seats &seats) const;

  const Card &card;
  Lane &lane;
  Batch &batch;
  const approx_call call;
  const int32_t *stop;
  std::array<int64_t, APPROX_MOST_ARGUMENTS> counts{};
  Address unused = 0; ///< The first byte of the lane's memory that is.
  approx_cuda_launch launch{};
};

} // namespace approx::runtime::cuda
