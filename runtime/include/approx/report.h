/* Asks an analysis for a page to look at. */
#ifndef APPROX_REPORT_H
#define APPROX_REPORT_H

#include "approx/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct approx_report {
  /* Called once, after the last result, with one HTML page in UTF-8 that needs no other file. It
   * is valid until the call returns. Returning non-zero gives APPROX_ABORTED. */
  int (*write)(void *context, const char *html, int64_t size);
  void *context;
  const char *const *names; /* [output_size] in UTF-8, or null for y[0], y[1] and so on. */
} approx_report;

#ifdef __cplusplus
}
#endif

#endif
