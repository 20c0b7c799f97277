/* Certified radii. */
#ifndef APPROX_RADIUS_H
#define APPROX_RADIUS_H

#include "approx/bounds.h"

#ifdef __cplusplus
extern "C" {
#endif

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
  /* The search ends when a radius larger by this share fails. With APPROX_METHOD_COMPLETE, it ends
   * when `upper` exceeds `lower` by at most this share, and at most this much. Default: 1e-3. */
  double tolerance;
  /* A method that bounds derivatives integrates the Lipschitz constant, over at most `steps` radii.
   * Default: 32. */
  approx_effort effort;
  /* If not 0, asks instead how far the gradient of y[label] - y[rival], or with APPROX_RIVAL_ALL of
   * y[label], is nowhere zero. `verified` and `lower` are then about that, with no witness. */
  int32_t stationary;
  approx_array clip_lower; /* As in approx_region. */
  approx_array clip_upper;
} approx_radius_request;

typedef struct approx_radius_result {
  approx_result common; /* Its method is the one that proved `lower`. */
  int32_t verified; /* Whether the label is proved to win at the centre. If not, `lower` is 0. */
  double lower;     /* With `verified`, it wins at this distance and at any smaller one. */
  double upper;     /* At least the distance of `witness`. Infinite if there is none. */
  /* [input_size] values of the model's input type at which it provably loses, or null. With
   * APPROX_METHOD_COMPLETE it may only tie there. */
  const double *witness;
  int64_t label; /* -1 if the call was stopped before it was predicted. */
  int64_t rival; /* -1 with APPROX_RIVAL_ALL. */
  int64_t runs;  /* Radii that were tried. */
  int32_t precision;
  approx_search_progress search; /* With APPROX_METHOD_COMPLETE: as in approx_bounds_findings. */
} approx_radius_result;

typedef int (*approx_radius_callback)(void *context, const approx_radius_result *result);

approx_status approx_radius(approx_verifier *verifier, const approx_radius_request *request,
                            const approx_options *options, approx_radius_callback callback,
                            void *context, approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
