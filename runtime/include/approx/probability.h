/* Probabilities of events when the input is uniform in a box, or Gaussian. */
#ifndef APPROX_PROBABILITY_H
#define APPROX_PROBABILITY_H

#include "approx/segment.h"

#ifdef __cplusplus
extern "C" {
#endif

#define APPROX_MOST_DIRECTIONS 256
#define APPROX_MOST_BOXES 16

/* A random vector z has independent coordinates. The model's input is z itself or, if there are
 * directions, origin + z * directions. Zero is the default for every field but `width`. */
typedef struct approx_probability_request {
  /* Each is [queries][coordinates], and `eps` and `sigma` may have one column. z is uniform from
   * `lower` to `upper`, or within `eps` of `center`, or Gaussian around `center`. A coordinate of
   * no width is fixed. With none of them, `spec` gives the box. With directions, `center` may be
   * left out, and is then 0. */
  approx_array lower, upper;
  approx_array center, eps, sigma;
  approx_array origin;     /* [queries][input_size] */
  approx_array directions; /* [coordinates][input_size] */
  /* These are as for segments, but a label is predicted at the mean of the input. */
  int32_t event;
  approx_array threshold, labels, attributes;
  const char *spec;
  int64_t spec_size;
  double width; /* Work goes on until upper - lower is at most this. */
  /* If above 0, a query also ends once every event is proved to have this probability, or some
   * event is proved not to. */
  double required;
  int32_t sampling;  /* If not 0, the answer is statistical and proves nothing. */
  double confidence; /* Of each sampled interval. Default: 0.9999. */
  uint64_t seed;
  const approx_report *report;
} approx_probability_request;

/* A box of z in which an event provably fails, or provably holds. A fixed coordinate has its one
 * value. */
typedef struct approx_proved_box {
  int64_t event;
  double mass;         /* About its probability. */
  const double *lower; /* [coordinates] */
  const double *upper;
} approx_proved_box;

typedef struct approx_probability_result {
  approx_result common;
  int64_t events;
  const double *lower; /* [events]: bounds on each event's probability. */
  const double *upper;
  double mean_lower; /* Bounds on the mean of those probabilities. */
  double mean_upper;
  int64_t coordinates;
  const approx_proved_box *violations; /* The likeliest that were found, in that order. */
  int64_t violation_count;
  /* With a spec, those in which it holds. For a property of approx_verify, these are the unsafe
   * ones. */
  const approx_proved_box *matches;
  int64_t match_count;
  int64_t label;      /* The label that was used, or -1. */
  int64_t runs;       /* Boxes or stretches that were bounded, or samples. */
  double confidence;  /* 1 where the bounds are proved. */
  int32_t leaves_box; /* As for segments. */
  /* Whether what is `required` is proved or disproved. It is never proved if `leaves_box`. */
  approx_truth met;
} approx_probability_result;

typedef int (*approx_probability_callback)(void *context, const approx_probability_result *result);

approx_status approx_probability(approx_verifier *verifier,
                                 const approx_probability_request *request,
                                 const approx_options *options,
                                 approx_probability_callback callback, void *context,
                                 approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
