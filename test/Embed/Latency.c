/* Times CROWN through the C API, on a library named `controller`. tools/check-embedding builds it.
 * Usage: latency CENTERS.f64 EPS */
#include "controller.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_QUERIES = 100000, SINGLE_QUERIES = 2000 };

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ignore(void *context, const approx_bounds_result *result) {
  (void)context;
  return result->common.ending != APPROX_ENDING_DONE;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  static double centers[MOST_QUERIES][CONTROLLER_INPUTS], times[SINGLE_QUERIES];
  FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  approx_verifier *verifier = NULL;
  if (!file || approx_create(&controller_module, &verifier, NULL) != APPROX_OK)
    return 2;
  const int64_t queries = (int64_t)fread(centers, sizeof centers[0], MOST_QUERIES, file);
  const double eps = strtod(argv[2], NULL);
  approx_bounds_request request = {.region = {.center = {.rows = 1, .columns = CONTROLLER_INPUTS},
                                              .eps = {.data = &eps, .rows = 1, .columns = 1}},
                                   .effort = {.method = APPROX_METHOD_CROWN}};
  for (int query = 0; query < SINGLE_QUERIES; ++query) {
    request.region.center.data = centers[query];
    const double began = seconds(CLOCK_MONOTONIC);
    if (approx_bounds(verifier, &request, NULL, ignore, NULL, NULL) != APPROX_OK)
      return 1;
    times[query] = seconds(CLOCK_MONOTONIC) - began;
  }
  qsort(times, SINGLE_QUERIES, sizeof times[0], compare);

  request.region.center.data = centers;
  request.region.center.rows = queries;
  const double began = seconds(CLOCK_PROCESS_CPUTIME_ID);
  if (approx_bounds(verifier, &request, NULL, ignore, NULL, NULL) != APPROX_OK)
    return 1;
  /* The median of one query, and the batch's CPU time. */
  printf("%g %g\n", times[SINGLE_QUERIES / 2], seconds(CLOCK_PROCESS_CPUTIME_ID) - began);
  approx_destroy(verifier);
  return 0;
}
