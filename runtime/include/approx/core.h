/* What all analyses share, and evaluation. */
#ifndef APPROX_CORE_H
#define APPROX_CORE_H

#include "approx/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes with the layout of any struct in these headers. */
#define APPROX_ABI_VERSION 3

typedef enum approx_status {
  APPROX_OK = 0,      /* The analysis ran, whatever it found. */
  APPROX_ABORTED = 1, /* A result callback returned non-zero. */
  APPROX_BAD_INPUT = 2,
  APPROX_MACHINE_FAILURE = 3, /* No such device, no memory, a processor that is too old. */
  APPROX_INTERNAL_ERROR = 4   /* The module broke its contract. */
} approx_status;

/* Each function that can fail takes one of these, or null. */
typedef struct approx_error {
  char message[512];
} approx_error;

typedef struct approx_verifier approx_verifier;

/* Refuses a caller that was compiled with another APPROX_ABI_VERSION. Use approx_create. */
approx_status approx_create_for_abi(int32_t abi_version, const approx_module *module,
                                    approx_verifier **verifier, approx_error *error);

/* The module must outlive the verifier. */
static inline approx_status approx_create(const approx_module *module, approx_verifier **verifier,
                                          approx_error *error) {
  return approx_create_for_abi(APPROX_ABI_VERSION, module, verifier, error);
}

void approx_destroy(approx_verifier *verifier);

/* Answers also hold for the decimals that round to an APPROX_FLOAT64. The other two types are taken
 * as they are, which is quicker on a very deep network. */
enum approx_type { APPROX_FLOAT64 = 0, APPROX_FLOAT32 = 1, APPROX_FLOAT64_EXACT = 2 };

/* Finite numbers, one row a query. An array of one row serves every query. */
typedef struct approx_array {
  const void *data;
  int32_t type; /* An approx_type. */
  int64_t rows;
  int64_t columns;
  int64_t stride; /* Elements from one row to the next, or 0 for `columns`. */
} approx_array;

/* APPROX_DEVICE_AUTO is the CPU. */
enum approx_device { APPROX_DEVICE_AUTO = 0, APPROX_DEVICE_CPU = 1, APPROX_DEVICE_CUDA = 2 };

/* How far a search has got: that of approx_verify, or one of APPROX_METHOD_COMPLETE. */
typedef struct approx_search_progress {
  int64_t subproblems; /* How many it has bounded, in `seconds`. */
  double seconds;
  int64_t open_subproblems;
  double proved_share; /* At least this much of the region is refuted. */
  /* The most by which an open subproblem's bound misses a proof. Infinite if some have no bound. */
  double worst_bound;
} approx_search_progress;

/* Zero is the default for every field, and a null pointer gives all the defaults. */
typedef struct approx_options {
  int32_t device;  /* An approx_device. */
  int32_t threads; /* Default: one for each processor that this process may use. */
  /* Bounds the module's constants, this call's memory and `memory_held`. Default: half of the
   * memory that is available. */
  int64_t memory;
  int64_t memory_held; /* Bytes of `memory` that the caller uses. */
  double timeout;      /* Seconds. */
  /* Another thread or a signal handler sets it to non-zero to get the answers so far. */
  const volatile int32_t *cancel;
  /* Called every few milliseconds. Returning non-zero is like setting `cancel`. */
  int (*progress)(void *context, int64_t delivered, int64_t queries);
  void *progress_context;
  /* Cuts the queries into `shards` runs of nearly equal length, and answers only run `shard`,
   * counted from 0. Results keep their `query`. */
  int32_t shard;
  int32_t shards;
  /* Called about ten times a second while a search runs, with `progress_context`. */
  void (*search_progress)(void *context, const approx_search_progress *progress);
} approx_options;

/* Why work on a query ended. Its answer is sound in every case. */
typedef enum approx_ending {
  APPROX_ENDING_DONE = 0,
  APPROX_ENDING_STALLED = 1, /* Wider than asked, and more work would not narrow it. */
  APPROX_ENDING_TIMEOUT = 2,
  APPROX_ENDING_CANCELLED = 3,
  APPROX_ENDING_MEMORY = 4
} approx_ending;

/* Every query gets one result, in order, which is valid until the callback returns. */
typedef struct approx_result {
  int64_t query;
  approx_ending ending;
  const char *method;
  const char *device;
} approx_result;

typedef struct approx_eval_result {
  approx_result common;
  const double *output; /* [output_size], or null unless the ending is APPROX_ENDING_DONE. */
} approx_eval_result;

typedef int (*approx_eval_callback)(void *context, const approx_eval_result *result);

/* The network's outputs in float64, with no error bound. */
approx_status approx_eval(approx_verifier *verifier, const approx_array *inputs,
                          const approx_options *options, approx_eval_callback callback,
                          void *context, approx_error *error);

/* The results of consecutive queries, from `common.query` on, which share the rest of `common`. */
typedef struct approx_eval_batch {
  approx_result common;
  int64_t queries;
  const double *outputs; /* [queries][output_size], or null as in approx_eval_result. */
} approx_eval_batch;

typedef int (*approx_eval_batch_callback)(void *context, const approx_eval_batch *batch);

/* As approx_eval. It spares a small network the cost of a callback for each query. */
approx_status approx_eval_batches(approx_verifier *verifier, const approx_array *inputs,
                                  const approx_options *options,
                                  approx_eval_batch_callback callback, void *context,
                                  approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
