/* A library that needs no C library, heap or threads: see docs/freestanding.md. */
#ifndef APPROX_FREESTANDING_H
#define APPROX_FREESTANDING_H

#include "approx/methods.h"

#include <stddef.h>
#include <stdint.h>

/* A region, and what to bound over it. Zero is the default for every field. Each number must be
 * finite, and answers also hold for the decimals that round to it. */
typedef struct approx_query {
  /* The inputs within `eps` of `center`, or those from `lower` to `upper`. Give one pair. Each has
   * a number for every input, but the `eps` of an l1 or l2 ball is one number. */
  const double *center, *eps;
  const double *lower, *upper;
  int32_t norm; /* An approx_norm. */
  /* Null to bound the outputs. Otherwise [count][outputs], and each row times the outputs. */
  const double *objective;
  int32_t method; /* An approx_method. Default: the first of --methods. */
  int32_t steps;  /* How often alpha-CROWN improves its slopes. Default: 20. */
} approx_query;

/* With any but the first, every bound is infinite. */
typedef enum approx_answer {
  APPROX_BOUNDED = 0,       /* The method ran. Where it found no bound, that one is infinite. */
  APPROX_BAD_CALL = 1,      /* A null pointer, or a count that is not the outputs' or is below 1. */
  APPROX_BAD_REGION = 2,    /* It is not finite, is empty, or is not given by just one pair. */
  APPROX_BAD_OBJECTIVE = 3, /* It is not finite. */
  APPROX_BAD_METHOD = 4,    /* It is not among --methods, or does not take such `steps`. */
  APPROX_NO_ROOM = 5        /* The workspace is too small for this query. */
} approx_answer;

/* The type of NAME_bounds. It writes `count` numbers to `lower` and to `upper`, and none is NaN.
 * The workspace may have any address and any contents. The library keeps no state, so calls with
 * workspaces of their own may overlap. */
typedef approx_answer approx_bounds_function(const approx_query *query, double *lower,
                                             double *upper, int32_t count, void *workspace,
                                             size_t workspace_size);

#endif
