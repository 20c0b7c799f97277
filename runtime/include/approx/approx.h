/* Runs the analyses of a compiled module. No function exits, prints or throws, and any number of
 * threads may use one verifier at once. Callbacks run on the thread that made the call. */
#ifndef APPROX_APPROX_H
#define APPROX_APPROX_H

#include "approx/module.h"

#ifdef __cplusplus
extern "C" {
#endif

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

/* The module must outlive the verifier. */
approx_status approx_create(const approx_module *module, approx_verifier **verifier,
                            approx_error *error);
void approx_destroy(approx_verifier *verifier);

enum approx_type { APPROX_FLOAT64 = 0, APPROX_FLOAT32 = 1 };

/* Finite numbers, one row a query. An array of one row serves every query. */
typedef struct approx_array {
  const void *data;
  int32_t type; /* An approx_type. */
  int64_t rows;
  int64_t columns;
  int64_t stride; /* Elements from one row to the next, or 0 for `columns`. */
} approx_array;

enum approx_device { APPROX_DEVICE_AUTO = 0, APPROX_DEVICE_CPU = 1, APPROX_DEVICE_CUDA = 2 };

/* Zero is the default for every field, and a null pointer gives all the defaults. */
typedef struct approx_options {
  int32_t device;      /* An approx_device. */
  int32_t threads;     /* Default: one for each processor that this process may use. */
  int64_t memory;      /* Bounds the module's constants, this call's memory and `memory_held`. */
  int64_t memory_held; /* Bytes of `memory` that the caller uses. */
  double timeout;      /* Seconds. */
  /* Another thread or a signal handler sets it to non-zero to get the answers so far. */
  const volatile int32_t *cancel;
  /* Called every few milliseconds. Returning non-zero is like setting `cancel`. */
  int (*progress)(void *context, int64_t delivered, int64_t queries);
  void *progress_context;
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

enum approx_norm { APPROX_NORM_INF = 0, APPROX_NORM_1 = 1, APPROX_NORM_2 = 2 };

/* The inputs within `eps` of `center` or, if `lower` has columns, from `lower` to `upper`. */
typedef struct approx_region {
  approx_array center; /* [queries][input_size] */
  approx_array eps;    /* [queries][1], or [queries][input_size] with APPROX_NORM_INF */
  approx_array lower;  /* [queries][input_size] */
  approx_array upper;
  int32_t norm; /* An approx_norm. */
  /* Null, or the least and the most that any input may be. Bounds over an l1 or l2 ball are no
   * tighter for it. */
  const double *clip;
} approx_region;

enum approx_method {
  APPROX_METHOD_AUTO = 0,
  APPROX_METHOD_IBP = 1,
  APPROX_METHOD_ZONOTOPE = 2,
  APPROX_METHOD_FORWARD = 3,
  APPROX_METHOD_FAST_LIN = 4,
  APPROX_METHOD_CROWN = 5,
  APPROX_METHOD_ALPHA_CROWN = 6
};

enum approx_precision {
  APPROX_PRECISION_AUTO = 0, /* float32, unless its rounding is a notable share of the answer. */
  APPROX_PRECISION_F32 = 1,
  APPROX_PRECISION_F64 = 2
};

/* How to bound. Zero is the default for every field, and every choice is sound. */
typedef struct approx_effort {
  int32_t method;    /* An approx_method. */
  int32_t precision; /* An approx_precision. */
  int32_t steps;     /* How often alpha-CROWN improves its slopes. Default: 20. */
} approx_effort;

enum approx_bounds_target {
  APPROX_TARGET_OUTPUTS = 0,
  APPROX_TARGET_OBJECTIVE = 1, /* Each row of `objective` times the outputs. */
  APPROX_TARGET_LABEL = 2,     /* The margins y[label] - y[j], for each other j in order. */
  APPROX_TARGET_PREDICTED = 3  /* The same, for the label of the largest output at the centre. */
};

typedef struct approx_bounds_request {
  approx_region region;
  int32_t target;         /* An approx_bounds_target. It says which arrays below are read. */
  approx_array objective; /* [rows][output_size], the same for all queries. */
  approx_array labels;    /* [queries][1] */
  approx_effort effort;
} approx_bounds_request;

typedef struct approx_bounds_result {
  approx_result common; /* Its method is the last that finished, or "none". */
  int64_t count;
  const double *lower; /* [count]. Infinite where there is no bound, and never NaN. */
  const double *upper;
  int64_t label;     /* The label that was used, or -1. */
  int32_t verified;  /* Whether there is a label, and every margin is proved positive. */
  int32_t precision; /* The approx_precision of that method, or 0 with "none". */
} approx_bounds_result;

typedef int (*approx_bounds_callback)(void *context, const approx_bounds_result *result);

/* With APPROX_METHOD_IBP, the rows of a large region are checked as their turn comes. So some
 * results may be delivered before APPROX_BAD_INPUT is returned. */
approx_status approx_bounds(approx_verifier *verifier, const approx_bounds_request *request,
                            const approx_options *options, approx_bounds_callback callback,
                            void *context, approx_error *error);

/* Which outputs the label must beat. They are ranked by their values at the centre. */
enum approx_rival {
  APPROX_RIVAL_ALL = 0,
  APPROX_RIVAL_RUNNER_UP = 1,
  APPROX_RIVAL_LEAST_LIKELY = 2,
  APPROX_RIVAL_RANDOM = 3, /* Drawn for each query, with `choice` as the seed. */
  APPROX_RIVAL_GIVEN = 4   /* The output `choice`. */
};

/* Asks how far an input can move from each centre before the label stops winning. */
typedef struct approx_radius_request {
  approx_array center; /* [queries][input_size] */
  int32_t norm;        /* An approx_norm. */
  const double *clip;  /* As in approx_region. Each centre must lie within it. */
  approx_array labels; /* [queries][1]. With no columns, the largest output at the centre. */
  int32_t rival;       /* An approx_rival. */
  int64_t choice;
  double tolerance; /* The search ends when a radius larger by this share fails. Default: 1e-3. */
  approx_effort effort;
} approx_radius_request;

typedef struct approx_radius_result {
  approx_result common; /* Its method is the one that proved `lower`. */
  int32_t verified; /* Whether the label is proved to win at the centre. If not, `lower` is 0. */
  double lower;     /* With `verified`, it wins at this distance and at any smaller one. */
  double upper;     /* At least the distance of `witness`. Infinite if there is none. */
  const double *witness; /* [input_size] float32 values at which it provably loses, or null. */
  int64_t label;         /* -1 if the call was stopped before it was predicted. */
  int64_t rival;         /* -1 with APPROX_RIVAL_ALL. */
  int64_t runs;          /* Radii that were tried. */
  int32_t precision;
} approx_radius_result;

typedef int (*approx_radius_callback)(void *context, const approx_radius_result *result);

approx_status approx_radius(approx_verifier *verifier, const approx_radius_request *request,
                            const approx_options *options, approx_radius_callback callback,
                            void *context, approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
