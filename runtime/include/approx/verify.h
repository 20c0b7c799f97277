/* Deciding VNN-LIB properties. */
#ifndef APPROX_VERIFY_H
#define APPROX_VERIFY_H

#include "approx/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Asks whether any input satisfies a property's assertions. It is one query. */
typedef struct approx_verify_request {
  const char *path; /* A file of VNN-LIB 1.0 or 2.0, which may be gzip. Give this or `text`. */
  const char *text;
  const char *network; /* Null, or a network that a property of version 2.0 must declare. */
  int32_t no_attack;   /* Follow no gradients. The search may still come upon a witness. */
} approx_verify_request;

enum approx_verdict {
  APPROX_VERDICT_UNKNOWN = 0, /* The result's ending says why. */
  APPROX_VERDICT_SAT = 1,
  APPROX_VERDICT_UNSAT = 2,
  APPROX_VERDICT_TIMEOUT = 3
};

/* An input, a hidden value or an output that a property of version 2.0 declares, at a witness. */
typedef struct approx_variable {
  const char *name;
  const double *values; /* [size], in row-major order. */
  int64_t size;
} approx_variable;

typedef struct approx_verify_result {
  approx_result common; /* Its method is the one that settled the verdict, or the last that ran. */
  int32_t verdict;      /* An approx_verdict. */
  /* These three are null unless it is APPROX_VERDICT_SAT. */
  const double *witness;  /* [input_size] values of the model's input type. */
  const double *output;   /* [output_size]: the outputs there, to float64's accuracy. */
  const char *assignment; /* Both as text, in the format of the property's version. */
  int64_t cases;          /* Of the property, that the search began with. */
  int64_t boxes;          /* How many were bounded. */
  /* With APPROX_VERDICT_UNSAT: the constraints on inputs alone leave no input, so the verdict says
   * nothing about the network. */
  int32_t empty_region;
  /* With no verdict: some real input is proved to satisfy the assertions, but no witness of the
   * model's input type was found. */
  int32_t real_witness;
  /* How far an undecided search got: the boxes that are not refuted, and at least what share of the
   * region is. Each of the region's boxes counts alike. */
  int64_t open_boxes;
  double proved_share;
  const char *property_sha256; /* Of its file, or else of its text. */
  approx_search_progress search;
  /* With a witness of a property of version 2.0, in the order of their declarations. */
  const approx_variable *variables;
  int64_t variable_count;
  /* With APPROX_VERDICT_UNSAT: the least by which a point that was tried, or a first bound, missed
   * the assertions, as a share of the outputs' size. It is a hint, and may be infinite. */
  double least_room;
} approx_verify_result;

typedef int (*approx_verify_callback)(void *context, const approx_verify_result *result);

approx_status approx_verify(approx_verifier *verifier, const approx_verify_request *request,
                            const approx_options *options, approx_verify_callback callback,
                            void *context, approx_error *error);

#ifdef __cplusplus
}
#endif

#endif
