/* Runs dual.mlir, which is one ReLU, with no steps and a form of 0. Its input is in [-1, 1] and is
 * split above 0.5. So a multiplier b > 0 must give at least the most of b (x - 0.5). */
#include "../../runtime/include/approx/module.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { QUERIES = 64 };

extern const approx_module neuron_module;

static approx_buffer *find(const approx_field *fields, approx_buffer *buffers, const char *name) {
  for (; strcmp(fields->name, name) != 0; ++fields)
    ++buffers;
  return buffers;
}

int main(void) {
  static double zero, lower = -1, upper = 1, point = 0.5, ignored[QUERIES];
  static double beta[QUERIES], bound[QUERIES];
  static approx_outcome outcomes[QUERIES];
  const approx_program *program = neuron_module.programs;
  const approx_signature *signature = &program->signature;
  const int32_t stop = 0;
  const int64_t bytes = (program->least_workspace + 63) / 64 * 64;
  approx_call call = {.constants = neuron_module.constants,
                      .queries = QUERIES,
                      .outcomes = outcomes,
                      .workspace = aligned_alloc(64, bytes),
                      .workspace_size = bytes,
                      .stop = &stop};
  approx_buffer *arguments = call.buffers.arguments;
  for (int k = 0; k < signature->argument_count; ++k)
    arguments[k] = (approx_buffer){&zero, 0, 1};
  for (int k = 0; k < signature->result_count; ++k)
    call.buffers.results[k] = (approx_buffer){ignored, 1, 1};
  *find(signature->arguments, arguments, "input_lower") = (approx_buffer){&lower, 0, 1};
  *find(signature->arguments, arguments, "input_upper") = (approx_buffer){&upper, 0, 1};
  *find(signature->arguments, arguments, "split_lower") = (approx_buffer){&point, 0, 1};
  *find(signature->arguments, arguments, "split_upper") = (approx_buffer){&upper, 0, 1};
  *find(signature->arguments, arguments, "beta") = (approx_buffer){beta, 1, 1};
  *find(signature->results, call.buffers.results, "bound") = (approx_buffer){bound, 1, 1};
  for (int query = 0; query < QUERIES; ++query)
    beta[query] = (float)(0.1 * (query + 1));
  program->run(&call);
  for (int query = 0; query < QUERIES; ++query) {
    const double exact = beta[query] * (upper - point);
    /* The input's box and the tally account for 16 roundings, and the multiplier for 30 more. */
    const double rounding = 0x1p-24 * beta[query];
    assert(outcomes[query].progress == APPROX_FINISHED);
    assert(bound[query] >= exact + 40 * rounding && bound[query] <= exact + 64 * rounding);
  }
  free(call.workspace);
  return 0;
}
