/* The C API is used from C, with every default. */
#include "approx/approx.h"

#include <stddef.h>

static int keepLastOutput(void *context, const approx_eval_result *result) {
  *(double *)context = result->output[2];
  return 0;
}

approx_status lastOutputFromC(const approx_module *module, double *output) {
  const float point[] = {1.5F, 2};
  const approx_array inputs = {point, APPROX_FLOAT32, 1, 2, 0};
  approx_verifier *verifier = NULL;
  approx_status status = approx_create(module, &verifier, NULL);
  if (status == APPROX_OK)
    status = approx_eval(verifier, &inputs, NULL, keepLastOutput, output, NULL);
  approx_destroy(verifier);
  return status;
}
