/* Runs batched.mlir on enough queries for whole batches and a part of one. */
#include "../../../runtime/include/approx/module.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { QUERIES = 131, ROWS = 2, UNTOUCHED = -7 };

extern const approx_module slots_module;

int main(void) {
  /* The second neuron has no slot, or row 1, or a row that the call lacks. */
  static const int64_t second[] = {-1, 1, ROWS};
  static int64_t slot[QUERIES][2];
  static double alpha[QUERIES][ROWS], sum[QUERIES], tuned[QUERIES][ROWS + 1];
  static approx_outcome outcomes[QUERIES];
  for (int query = 0; query < QUERIES; ++query) {
    slot[query][1] = second[query % 3];
    alpha[query][0] = query;
    alpha[query][1] = 0.5;
    tuned[query][1] = tuned[query][ROWS] = UNTOUCHED;
  }
  const approx_program *program = slots_module.programs;
  assert(program->batch > 1);
  const int32_t stop = 0;
  const int64_t bytes = (program->least_workspace + 63) / 64 * 64;
  const approx_call call = {.constants = slots_module.constants,
                            .queries = QUERIES,
                            .buffers = {.arguments = {{alpha, ROWS, ROWS}, {slot, 2, 0}},
                                        .results = {{sum, 1, 0}, {tuned, ROWS + 1, ROWS}}},
                            .outcomes = outcomes,
                            .workspace = aligned_alloc(64, bytes),
                            .workspace_size = bytes,
                            .stop = &stop};
  program->run(&call);
  for (int query = 0; query < QUERIES; ++query) {
    const int64_t row = slot[query][1];
    assert(outcomes[query].progress == APPROX_FINISHED);
    assert(row == ROWS ? isnan(sum[query]) : sum[query] == query + (row == 1 ? 0.5 : 0));
    assert(tuned[query][0] == query);
    assert(tuned[query][1] == (row == 1 ? 0.5 : UNTOUCHED));
    assert(tuned[query][ROWS] == UNTOUCHED);
  }
  free(call.workspace);
  return 0;
}
