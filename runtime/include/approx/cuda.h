/* The entry points of the source that --emit=cuda writes. They need no runtime library. Each queues
 * its work on a stream and returns: none waits, allocates, copies to the host, exits or prints. */
#ifndef APPROX_CUDA_H
#define APPROX_CUDA_H

#include "approx/bounds.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where work runs. Calls that may overlap need a workspace each. */
typedef struct approx_cuda_queue {
  const void *constants; /* A copy of the model's on the device, aligned to 64 bytes. */
  void *workspace;       /* On the device, aligned to 64 bytes, with any contents. */
  int64_t workspace_size;
  void *stream; /* A cudaStream_t. */
  /* Null if nvcc built the source. Otherwise it must start the kernel of that name on `stream`,
   * with `threads` in each block along x, as cuLaunchKernel does, and return 0. The one
   * parameter's size depends on the kernel, and it lasts only until then. */
  int (*launch)(void *context, const char *kernel, const uint32_t grid[3], uint32_t threads,
                void **parameters, void *stream);
  void *launch_context;
} approx_cuda_queue;

/* Boxes, and where their bounds go. All pointers are the device's. */
typedef struct approx_cuda_bounds_request {
  int64_t queries;
  int32_t type;       /* The approx_type of `center`, `radius` and `objective`. */
  const void *center; /* [queries][input_size] */
  const void *radius; /* [queries][input_size], or null for `eps` in every input. */
  double eps;
  /* Null to bound the outputs. Otherwise [queries][rows][output_size]: each row times the outputs
   * is bounded. There may be as many rows as outputs, or 16 if that is more. */
  const void *objective;
  int64_t rows;
  approx_effort effort; /* Here the defaults are CROWN and float32. */
  /* [queries][rows or output_size]. Infinite, and never NaN, if a query's values are not finite, a
   * radius is negative, its share of the workspace is too small, or the source was compiled to
   * flush subnormal numbers to zero. */
  double *lower;
  double *upper;
} approx_cuda_bounds_request;

typedef struct approx_cuda_model {
  int32_t abi_version;
  int64_t input_size;
  int64_t output_size;
  const void *constants; /* On the host. */
  int64_t constants_size;

  /* A size that suits small and medium models. Queries share whatever they are given equally. */
  int64_t (*workspace_size)(int64_t queries);

  /* [queries][input_size] of an approx_type to [queries][output_size], with no error bound. */
  approx_status (*eval)(const approx_cuda_queue *queue, int64_t queries, int32_t type,
                        const void *inputs, double *outputs, approx_error *error);

  approx_status (*bounds)(const approx_cuda_queue *queue, const approx_cuda_bounds_request *request,
                          approx_error *error);

  /* The arguments and results of a program, or null if the source lacks it. docs/programs.md says
   * what they mean. */
  const approx_signature *(*signature)(const char *program);

  /* Any program, on buffers, events and outcomes in the device's memory. The call's constants,
   * workspace and stop flag are not read. The arguments "parts" and "steps" say how many kernels
   * the host must queue, so they are given here, and their buffers are not read. */
  approx_status (*run)(const approx_cuda_queue *queue, const char *program, const approx_call *call,
                       int64_t parts, int64_t steps, approx_error *error);
} approx_cuda_model;

#ifdef __cplusplus
}
#endif

#endif
