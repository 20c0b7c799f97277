/* Bounds on the outputs over a box or a ball. */
#ifndef APPROX_BOUNDS_H
#define APPROX_BOUNDS_H

#include "approx/core.h"
#include "approx/methods.h"

#ifdef __cplusplus
extern "C" {
#endif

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
  /* Each that has columns is a further clip for each input: [queries][input_size or 1]. Its values
   * may be infinite. */
  approx_array clip_lower;
  approx_array clip_upper;
} approx_region;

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
  /* With APPROX_METHOD_COMPLETE and no label: how far each bound may be from a value that is
   * attained. Default: 1e-3. */
  double tolerance;
} approx_bounds_request;

/* What APPROX_METHOD_COMPLETE finds beside a query's bounds. Each point lies in the region, and has
 * values of the model's input type. */
typedef struct approx_bounds_findings {
  /* These four are null with a label. Each minimum lies from `lower` to `lower_attained`, and each
   * maximum from `upper_attained` to `upper`. Where no point was found, the value is infinite and
   * the point is NaN. */
  const double *lower_attained; /* [count] */
  const double *upper_attained;
  const double *lower_witness; /* [count][input_size]: where the value is at most that. */
  const double *upper_witness; /* And where it is at least that. */
  const double *witness;       /* [input_size]: where the label provably does not win. Or null. */
  int32_t correct;             /* Whether the label was found to be the prediction at the centre. */
  /* The work of all the query's searches, and how far those that were left undecided got. */
  approx_search_progress search;
} approx_bounds_findings;

typedef struct approx_bounds_result {
  approx_result common; /* Its method is the last that finished, or "none". */
  int64_t count;
  const double *lower; /* [count]. Infinite where there is no bound, and never NaN. */
  const double *upper;
  int64_t label;     /* The label that was used, or -1. */
  int32_t verified;  /* Whether there is a label, and every margin is proved positive. */
  int32_t precision; /* The approx_precision of that method, or 0 with "none". */
  /* Whether the margins are between the logits of a final softmax, and not between the outputs. */
  int32_t logits;
  const approx_bounds_findings *findings; /* Null but for APPROX_METHOD_COMPLETE. */
} approx_bounds_result;

typedef int (*approx_bounds_callback)(void *context, const approx_bounds_result *result);

/* With APPROX_METHOD_IBP, the rows of a large region are checked as their turn comes. So some
 * results may be delivered before APPROX_BAD_INPUT is returned. */
approx_status approx_bounds(approx_verifier *verifier, const approx_bounds_request *request,
                            const approx_options *options, approx_bounds_callback callback,
                            void *context, approx_error *error);

/* As approx_bounds_result, for consecutive queries from `common.query` on. */
typedef struct approx_bounds_batch {
  approx_result common;
  int64_t queries;
  int64_t count;
  const double *lower; /* [queries][count] */
  const double *upper;
  const int64_t *labels;   /* [queries] */
  const uint8_t *verified; /* [queries] */
  int32_t precision;
  int32_t logits;
  const approx_bounds_findings *findings; /* If it is not null, the batch has one query. */
} approx_bounds_batch;

typedef int (*approx_bounds_batch_callback)(void *context, const approx_bounds_batch *batch);

/* As approx_bounds. It spares a small network the cost of a callback for each query. */
approx_status approx_bounds_batches(approx_verifier *verifier, const approx_bounds_request *request,
                                    const approx_options *options,
                                    approx_bounds_batch_callback callback, void *context,
                                    approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
