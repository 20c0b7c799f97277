/* Bounds on Jacobians and on Lipschitz constants. At a kink they cover the derivative on each side.
 */
#ifndef APPROX_JACOBIAN_H
#define APPROX_JACOBIAN_H

#include "approx/bounds.h"
#include "approx/report.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The first four fields are as in approx_bounds_request, and say whose derivatives to bound. */
typedef struct approx_jacobian_request {
  approx_region region;
  int32_t target;
  approx_array objective;
  approx_array labels;
  /* [queries][input_size]. With columns, each row's derivative along it is bounded instead. */
  approx_array direction;
  int32_t method; /* APPROX_METHOD_AUTO, or from APPROX_METHOD_FAST_LIP on. */
  /* Null, or a page about the first query: its Jacobian's signs, and its Lipschitz constant as the
   * region shrinks and grows. Drawing it takes about ten more queries. */
  const approx_report *report;
} approx_jacobian_request;

typedef struct approx_jacobian_result {
  approx_result common; /* Its method names those that finished, joined by "+", or is "none". */
  int64_t rows;
  int64_t columns;     /* input_size, or 1 with a direction. */
  const double *lower; /* [rows][columns]. Infinite where there is no bound, and never NaN. */
  const double *upper;
  int64_t label; /* The label that was used, or -1. */
  /* 0 unless the region may hold a jump, as at the threshold of PyTorch's softplus. Then the bounds
   * hold on each side, and prove no trend: a row can change by this much more than they allow. */
  double allowance;
} approx_jacobian_result;

typedef int (*approx_jacobian_callback)(void *context, const approx_jacobian_result *result);

approx_status approx_jacobian(approx_verifier *verifier, const approx_jacobian_request *request,
                              const approx_options *options, approx_jacobian_callback callback,
                              void *context, approx_error *error);

/* Asks for the largest norm that the Jacobian has in each region. */
typedef struct approx_lipschitz_request {
  approx_region region;
  int32_t target;
  approx_array objective;
  approx_array labels;
  /* The approx_norm on inputs and on outputs. That of the region only gives it its shape. */
  int32_t norm;
  /* If not 0, there is one query, about all inputs. Of the region, only the clip is read. */
  int32_t global;
  int32_t method; /* This and the report are as in approx_jacobian_request. */
  const approx_report *report;
} approx_lipschitz_request;

typedef struct approx_lipschitz_result {
  approx_result common;  /* As in approx_jacobian_result. */
  double lower;          /* The Jacobian's norm at `witness` is proved to be at least this. */
  double upper;          /* Infinite if there is no bound. */
  const double *witness; /* [input_size], in the region. If it is null, `lower` is 0. */
  int64_t label;
  /* |f(x) - f(y)| <= upper |x - y| + allowance. It is 0 unless the region may hold a jump. */
  double allowance;
} approx_lipschitz_result;

typedef int (*approx_lipschitz_callback)(void *context, const approx_lipschitz_result *result);

approx_status approx_lipschitz(approx_verifier *verifier, const approx_lipschitz_request *request,
                               const approx_options *options, approx_lipschitz_callback callback,
                               void *context, approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
