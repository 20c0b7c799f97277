/* Probabilities of events along a segment. */
#ifndef APPROX_SEGMENT_H
#define APPROX_SEGMENT_H

#include "approx/report.h"

#ifdef __cplusplus
extern "C" {
#endif

enum approx_segment_event {
  APPROX_EVENT_ABOVE = 0,      /* For each output j: y[j] > threshold[j]. */
  APPROX_EVENT_LABEL = 1,      /* One event: y[label] exceeds every other output. */
  APPROX_EVENT_PREDICTED = 2,  /* The same, for the label of the largest output at t = 0. */
  APPROX_EVENT_ATTRIBUTES = 3, /* For each output j: (y[j] > threshold[j]) == attributes[j]. */
  APPROX_EVENT_SPEC = 4        /* One event: the constraints of `spec` on outputs hold. */
};

enum approx_segment_method {
  APPROX_SEGMENT_AUTO = 0,
  APPROX_SEGMENT_EXACT = 1, /* Chains, refined until the width is met. */
  /* These three make one pass, whatever the width. */
  APPROX_SEGMENT_APPROXLINE = 2,
  APPROX_SEGMENT_BOX = 3,
  APPROX_SEGMENT_ZONOTOPE = 4,
  APPROX_SEGMENT_SAMPLING = 5 /* Statistical: it proves nothing. */
};

/* How APPROX_SEGMENT_APPROXLINE turns short pieces of a chain into boxes. */
typedef struct approx_relaxation {
  double percentile; /* Pieces up to this quantile of length are boxed. Default: 0.02. */
  int64_t clusters;  /* A box spans at most one in this many of a chain's nodes. Default: 200. */
  int64_t nodes;     /* A chain of at most this many nodes is left alone. Default: 1000. */
  int32_t schedule;  /* 0 (A) or 1 (B): how fast to coarsen when memory runs out. */
} approx_relaxation;

#define APPROX_DEFAULT_RELAXATION {0.02, 200, 1000, 0}

/* Asks how likely events are at from + t * (to - from), for a random t in [0, 1]. Zero is the
 * default for every field after `width`. */
typedef struct approx_segment_request {
  approx_array from; /* [queries][input_size] */
  approx_array to;
  int32_t event;           /* An approx_segment_event. It says which arrays below are read. */
  approx_array threshold;  /* [queries][output_size or 1] */
  approx_array labels;     /* [queries][1] */
  approx_array attributes; /* [queries][output_size], each 0 or 1 */
  double width;            /* Work goes on until upper - lower is at most this. */
  const char *spec;        /* The text of a VNN-LIB file, of `spec_size` bytes. */
  int64_t spec_size;
  /* If it has columns, [waypoints][input_size] makes one query in place of `from` and `to`. It
   * passes waypoint i at t = i / (waypoints - 1). */
  approx_array path;
  /* t follows Beta(alpha, beta). Both 0, like both 1, is uniform; both 0.5 is arcsine. */
  double alpha;
  double beta;
  int32_t method;                      /* An approx_segment_method. */
  const approx_relaxation *relaxation; /* Null gives the defaults. */
  double confidence;                   /* Of each sampled interval. Default: 0.9999. */
  uint64_t seed;                       /* For sampling. */
  const approx_report *report;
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
  int64_t breakpoints;      /* Of the first pass, with any symbols of a deep network. */
  int64_t runs;             /* Stretches that were analysed, or samples. */
  int64_t boxes;            /* Those that APPROX_SEGMENT_APPROXLINE made. */
  double confidence;        /* 1 where the bounds are proved. */
  /* With APPROX_EVENT_SPEC: whether some input of this query breaks the spec's constraints on
   * inputs, which are no part of the event. */
  int32_t leaves_box;
} approx_segment_result;

typedef int (*approx_segment_callback)(void *context, const approx_segment_result *result);

approx_status approx_segment(approx_verifier *verifier, const approx_segment_request *request,
                             const approx_options *options, approx_segment_callback callback,
                             void *context, approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
