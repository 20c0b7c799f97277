/* Probabilities of events along a segment. */
#ifndef APPROX_SEGMENT_H
#define APPROX_SEGMENT_H

#include "approx/core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum approx_segment_event {
  APPROX_EVENT_ABOVE = 0,     /* For each output j: y[j] > threshold[j]. */
  APPROX_EVENT_LABEL = 1,     /* One event: y[label] exceeds every other output. */
  APPROX_EVENT_PREDICTED = 2, /* The same, for the label of the largest output at `from`. */
  APPROX_EVENT_ATTRIBUTES = 3 /* For each output j: (y[j] > threshold[j]) == attributes[j]. */
};

/* Asks how likely events are at from + t * (to - from), for t uniform in [0, 1]. */
typedef struct approx_segment_request {
  approx_array from; /* [queries][input_size] */
  approx_array to;
  int32_t event;           /* An approx_segment_event. It says which arrays below are read. */
  approx_array threshold;  /* [queries][output_size or 1] */
  approx_array labels;     /* [queries][1] */
  approx_array attributes; /* [queries][output_size], each 0 or 1 */
  double width;            /* Work goes on until upper - lower is at most this. */
} approx_segment_request;

/* The values of t from `begin` to `end`, both included. */
typedef struct approx_span {
  double begin;
  double end;
} approx_span;

typedef enum approx_truth { APPROX_FAILS = -1, APPROX_UNKNOWN = 0, APPROX_HOLDS = 1 } approx_truth;

typedef struct approx_claim {
  approx_truth holds;            /* For every t. */
  const approx_span *violations; /* Where it provably fails: disjoint and in order. */
  int64_t violation_count;
} approx_claim;

typedef struct approx_segment_result {
  approx_result common;
  int64_t events;
  const double *lower; /* [events]: bounds on each event's probability. */
  const double *upper;
  double mean_lower; /* Bounds on the mean of those probabilities. */
  double mean_upper;
  const approx_claim *each; /* [events] */
  approx_claim all;         /* That all events happen together. */
  int64_t label;            /* The label that was used, or -1. */
  int64_t breakpoints;      /* Found in the first pass over the segment. */
  int64_t runs;             /* Stretches that were analysed. */
} approx_segment_result;

typedef int (*approx_segment_callback)(void *context, const approx_segment_result *result);

approx_status approx_segment(approx_verifier *verifier, const approx_segment_request *request,
                             const approx_options *options, approx_segment_callback callback,
                             void *context, approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
