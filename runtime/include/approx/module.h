/* What the compiler emits and the runtime runs. They share this header and nothing else. */
#ifndef APPROX_MODULE_H
#define APPROX_MODULE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any change to these structs, or to what a program means, needs a new one. */
#define APPROX_MODULE_VERSION 2

/* If the network ends in one softmax over all its outputs, each program is there again with this
 * before its name, for the network without that softmax. */
#define APPROX_LOGITS_PREFIX "logits."

/* The programs, for a network with N inputs and M outputs. Each query passes one record of
 * doubles and gets back a record of doubles, a list of events, or both.
 *
 * "eval"     arguments: x[N].  results: y[M], computed in float64 with no error bound.
 *
 * "gradient" arguments: x[N], c[M].  results: y[M], the gradient of c . y at x [N]; likewise.
 *
 * "segment"  arguments: from[N], to[N], threshold[M], begin, end, pivot.
 *   Analyses x(s) = from + (begin + s * (end - begin)) * (to - from) for real s in [0, 1], where
 *   0 <= begin <= end <= 1. Margin j is y[j] - threshold[j] - y[pivot], or y[j] - threshold[j]
 *   when pivot is -1. Answers also hold for every from, to and threshold within half a unit in
 *   the last place of those given, so decimals may be rounded to nearest. But with no pivot, a
 *   threshold of 0 is exact.
 *   Each margin has two tracks. Both are off at first, and each event toggles one at s = `at`.
 *   A track's claim is proved from where it goes on to where it goes off (or to 1), ends
 *   included, whenever those two differ. Events come in no particular order.
 *
 * "segment-ending"  arguments: z.  results: lower, upper.
 *   Exists if the network ends in a curve f that rises strictly, and bounds f(z). Then "segment"
 *   stops before f and takes low[M], high[M] as well. Its tracks claim that a margin is above
 *   `high`, and that it is not above `low`.
 *
 * "segment-general"  arguments: from[N], to[N], threshold[M], begin, end, pivot, the options
 *   below, low[K], high[K], weights[K][M], errors[K][M], where K is approx_segment_sums(M).
 *   As "segment", through all layers. Sum k, of the outputs times any weights within `errors` of
 *   those given, has two tracks more: above `high`, and not above `low`.
 *   Some layers are stages, numbered from 1; the input is stage 0. Each node of a measured stage's
 *   chain is an event whose track is APPROX_NODE_TRACKS * (stage + v / (1 + v)), where v is about
 *   the Euclidean speed at which the chain leaves it.
 *
 * "picture"  arguments: x[N].  results: the image that the first of several models makes, if any.
 *
 * "ibp", "ibp-objective", "zonotope", "crown", "alpha-crown", each followed by ".f32" or ".f64"
 *   arguments: center[N], radius[N], the options below, then objective[rows][M] as extra arguments.
 *   results: lower[M], upper[M], then but for "ibp" one upper bound for each row of the objective,
 *   of which there may be approx_bounds_rows(M). A result that is not finite means that there is no
 * bound. The region is the box center +- radius, cut to [low, high] if `ball` is 0, and otherwise
 * plus any vector of that length in the norm. Every argument may be a decimal rounded to nearest.
 *   With an objective, `lower` and `upper` are true but not tightened. The ".f32" programs are
 *   missing if a weight is out of float32's range.
 *   "zonotope" and "crown" fill any extra results with slopes[rows][N]. If `ball` is 0, then at
 *   each x in the region a row is at most its bound less the most that slopes . (z - x) can be for
 *   z in the region.
 *
 * "margins.ibp", "margins.zonotope", "margins.crown", "margins.alpha-crown"
 *   arguments: as for "crown", with no objective, then label[M], which is 1 at one output and 0 at
 *   the others.  results: lower[M], upper[M], and the same for each output less the label's.
 *   They work in float64, and exist with over APPROX_MANY_OUTPUTS outputs, where an objective of
 *   all margins is too large. The last three may be missing after a last activation.
 *
 * "slopes"   arguments: as for "crown", with no objective.  results: slopes[S].
 *   Bounds the derivative of each activation neuron over the region, which may be infinite. At a
 *   kink they cover both sides. The runtime hands them on unread. With PARTS 0, the activations'
 *   inputs are bounded as by "ibp".
 *
 * "allowance"  arguments: as for "cotangent", with N inputs that are not read.  results: lower[M],
 *   upper[M]. Exists if an activation has a jump. Two inputs of the slopes' region give outputs
 * that differ by a Jacobian times their difference, plus a point of this box. With no jump it is 0.
 *
 * "gain"     arguments: -infinity, infinity, -1, 1.  results: two numbers. If both are finite, the
 *   second is at least the l2 Lipschitz constant over all inputs: it multiplies the layers' norms.
 *
 * "cotangent", "cotangent-sum", "tangent", "cotangent-head", "tangent-head"
 *   Each is "crown.f64" for a network that multiplies its input by a Jacobian: any that the slopes
 *   allow. They follow the options, before the objective. PARTS 0 gives Fast-Lip; otherwise
 *   PARALLEL 1 gives RecurJac, and 0 linear relaxations.
 *   A network's head ends after its first activation, in K neurons. If some path from input to
 *   output passes that by, or none follows it, there is no head: K is N, and two are missing.
 *     "cotangent"       c[M] -> c J [N]
 *     "cotangent-sum"   c[M] -> the sum of |c J| [1]. It takes no objective, and has two results.
 *     "tangent"         v[K] -> (the Jacobian of all after the head) v [M]
 *     "tangent-head"    v[N] -> (the head's Jacobian) v [K].  Both are as "ibp.f64" is, and take
 *     "cotangent-head"  c[K] -> c (the head's Jacobian) [N].  no objective. */
enum approx_bounds_option {
  APPROX_BOUNDS_LOW,
  APPROX_BOUNDS_HIGH,
  APPROX_BOUNDS_BALL,
  APPROX_BOUNDS_NORM, /* Of the ball: 1 or 2. */
  APPROX_BOUNDS_ROWS,
  /* 1 relaxes with parallel lines (Fast-Lin, zonotopes) and 0 as CROWN does. */
  APPROX_BOUNDS_PARALLEL,
  /* In "zonotope", and in the zonotope that CROWN begins with where inputs are few: 1 gives each
   * relaxed neuron a symbol; 0 keeps only the inputs' symbols. */
  APPROX_BOUNDS_SYMBOLS,
  /* The last two are the same for all queries of a call. */
  /* Each back-substitution bounds this many shares of its neurons in turn, which divides its
   * memory. 0 skips back-substitution, which an objective needs. */
  APPROX_BOUNDS_PARTS,
  APPROX_BOUNDS_STEPS, /* "alpha-crown": its passes, the first with CROWN's slopes. From 1. */
  APPROX_BOUNDS_OPTIONS
};

enum approx_segment_option {
  APPROX_SEGMENT_BOX_FROM, /* From this stage on, the chain is replaced by a box. */
  /* 1 relaxes each kink by a band, as a hybrid zonotope does. 0 follows it exactly. So does -s,
   * and gives each error that exceeds the share s of its neuron's size a symbol of its own. */
  APPROX_SEGMENT_BANDS,
  APPROX_SEGMENT_MEASURE_FROM, /* The stages from this one, up to the box, are measured. */
  APPROX_SEGMENT_OPTIONS
};

/* With at most this many inputs, "crown" and "alpha-crown" begin with a zonotope. */
#define APPROX_FEW_INPUTS 16

#define APPROX_MANY_OUTPUTS 2048

/* How many rows an objective may have. */
static inline int64_t approx_bounds_rows(int64_t outputs) {
  return outputs > 16 ? 2 * outputs : 32;
}

#define APPROX_MOST_STAGES 100
#define APPROX_NODE_TRACKS 16777216

static inline int64_t approx_segment_sums(int64_t outputs) {
  if (outputs > 256)
    return 1;
  return outputs > 16 ? 256 / outputs : 16;
}

enum approx_track {
  APPROX_MARGIN_POSITIVE = 1,
  APPROX_MARGIN_NOT_POSITIVE = -1,
  APPROX_SUM_ABOVE = 2,
  APPROX_SUM_NOT_ABOVE = -2
};

typedef struct approx_event {
  double at;
  int32_t output;
  int32_t track;
} approx_event;

enum approx_progress {
  APPROX_FINISHED = 0,
  APPROX_WORKSPACE_FULL = 1, /* Run it again as smaller parts, or with a larger workspace. */
  APPROX_EVENTS_FULL = 2,    /* `events` says how many there would have been. */
  APPROX_STOPPED = 3
};

/* A query's results and events mean nothing unless its progress is APPROX_FINISHED. */
typedef struct approx_outcome {
  int64_t progress;
  int64_t events;
  int64_t keys;      /* Rows that the analysis made: a segment's breakpoints. */
  int64_t workspace; /* About the smallest workspace in which this query would have finished. */
} approx_outcome;

/* A repeat whose rounds do not depend on each other. Each changes other numbers of some planes.
 * The first may write results too. */
typedef struct approx_rounds {
  void (*run)(void *workspace, const void *steps); /* Runs the round that `*round` names. */
  void *workspace;
  const void *steps;
  int64_t *round;
  int64_t *progress; /* The query's approx_progress so far. */
  int64_t count;
  const int64_t *planes; /* For each, its offset in the workspace and its size, in bytes. */
  int64_t plane_count;
  int64_t number_size;
} approx_rounds;

/* The constants hold each table of floats once, in its own type and with no padding. A program that
 * needs another form reads a packed table, which is made from that one before the program first
 * runs. Packed tables have negative offsets. On a GPU they lie just before the constants.
 *
 * Entry [m][i][j] of the source becomes (entry * row_scales[m][i]) * column_scales[m][j] in
 * float64, is rounded to nearest, and goes to [m][i][j] or, if `transposed`, to [m][j][i]. */
typedef struct approx_packing {
  int64_t offset, size;                      /* Multiples of 64 bytes. */
  int64_t source, row_scales, column_scales; /* Offsets in the constants. No scales are -1. */
  int64_t matrices, rows, columns;           /* Of the source. */
  int64_t transposed;
  int64_t stride;                          /* Zeros pad each packed row to this many numbers. */
  int64_t source_number_size, number_size; /* 4 for floats and 8 for doubles. */
} approx_packing;

typedef struct approx_call {
  const void *constants; /* The module's. */
  int64_t queries;
  const double *arguments; /* [queries][argument_size + extra_arguments] */
  double *results;         /* [queries][result_size + extra_results] */
  approx_event *events;    /* [queries][event_capacity] */
  int64_t event_capacity;
  approx_outcome *outcomes; /* [queries] */
  void *workspace;          /* Aligned to 64 bytes, with any contents. Touched only as needed. */
  int64_t workspace_size;   /* At least the program's `least_workspace`. */
  /* Polled between kernels and within long ones. Setting it ends the call early. It stays set. */
  const int32_t *stop;
  int64_t extra_arguments;
  int64_t extra_results;
  /* May be null. Otherwise a CPU program leaves such rounds to it, and goes on once the planes are
   * as all rounds would have left them, or the progress says why not. */
  void (*share)(void *context, const approx_rounds *rounds);
  void *share_context;
  /* May be null. Otherwise a CPU program calls it before each kernel that makes many rows. It may
   * set `*stop`, which spares the caller a second thread. */
  void (*attend)(void *context);
  void *attend_context;
  const void *packed; /* The end of the packed tables. */
} approx_call;

typedef struct approx_program {
  const char *name;
  int64_t argument_size;
  int64_t result_size;
  int64_t least_workspace; /* Bytes that suffice for a query that makes no rows. */
  int64_t work;            /* Multiply-adds of such a query, at most. */
  int64_t kernels;         /* How many run for each query. */
  /* Runs the queries in turn on this thread, which must round to nearest and keep subnormals. */
  void (*run)(const approx_call *call);
  int64_t constants_read; /* How many bytes of the module's constants it or its packings read. */
  int64_t batch;          /* It is fastest on a multiple of this many queries. */
  /* The packed tables that it reads on any device, as ascending indices in the module's. */
  const int64_t *packings;
  int64_t packing_count;
} approx_program;

/* The one parameter of every CUDA kernel. Addresses are the device's. */
typedef struct approx_cuda_launch {
  uint64_t constants;
  uint64_t table;                                /* The step's. */
  uint64_t arguments, results, events, outcomes; /* As in approx_call. */
  uint64_t workspace;                            /* [queries][workspace_size], with any contents. */
  int64_t queries, argument_stride, result_stride, event_capacity;
  int64_t workspace_size; /* A multiple of 64, and at least the program's `least_workspace`. */
  int64_t rounds[4];      /* For each repeat around the step, outermost first, the rounds done. */
} approx_cuda_launch;

/* Steps that launch nothing. All but a call hold the `length` steps that follow them. */
enum approx_cuda_control {
  APPROX_CUDA_REPEAT = -1,  /* Runs them as often as the first query's argument at `count` says. */
  APPROX_CUDA_ONCE = -2,    /* Runs them if `rounds[count]` is 0. */
  APPROX_CUDA_ROUTINE = -3, /* Passes them by. */
  APPROX_CUDA_CALL = -4     /* Runs those of the routine that is `count` steps before it. */
};

/* A launch on a grid of (blocks, y, z), or a control. */
typedef struct approx_cuda_step {
  int64_t kernel; /* An index in the module's kernels, or an approx_cuda_control. */
  int64_t blocks;
  int64_t threads;
  int64_t queries; /* How many each z serves. */
  int64_t shares;  /* If not 0, any number of blocks along y share the work. Otherwise y is 1. */
  int64_t table;   /* An offset in the constants. */
  int64_t count;
  int64_t length;
} approx_cuda_step;

typedef struct approx_cuda_program {
  int64_t least_workspace; /* For each query. */
  const approx_cuda_step *steps;
  int64_t step_count;
} approx_cuda_program;

typedef struct approx_cuda_kernel {
  const char *name;
  const char *source;
} approx_cuda_kernel;

/* CUDA C++. The prelude, followed by any of the kernels, compiles with no header. */
typedef struct approx_cuda_module {
  const char *prelude;
  const approx_cuda_kernel *kernels;
  const approx_cuda_program *programs; /* One for each of the module's, in the same order. */
} approx_cuda_module;

typedef struct approx_module {
  int64_t version;
  /* JSON: {"version", "models": [FILE], "sha256": [HASH], "arithmetic",
   *        "inputs": [{"name", "shape", "type"}], "outputs": [{"name", "shape"}],
   *        "layers", "neurons", "weights"}, and perhaps "pictures", the results of "picture",
   * "external_data": [{"name", "sha256"}], the files of weights, and the compiler's "options". */
  const char *description;
  /* What `run` needs: "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4" or "aarch64". */
  const char *instruction_set;
  int64_t input_size;
  int64_t output_size;
  const void *constants;
  int64_t constants_size;
  const approx_program *programs;
  int64_t program_count;
  const approx_cuda_module *cuda; /* May be null. */
  const approx_packing *packings; /* Each table lies just before the last. */
  int64_t packing_count;
  int64_t packed_size;
} approx_module;

/* The one symbol that compiled code exports. */
extern const approx_module approx_compiled_module;

#ifdef __cplusplus
}
static_assert(sizeof(approx_event) == 16 && sizeof(approx_outcome) == 32);
static_assert(sizeof(approx_call) == 136 && sizeof(approx_program) == 88);
static_assert(sizeof(approx_cuda_launch) == 128 && sizeof(approx_cuda_step) == 64);
static_assert(sizeof(approx_module) == 104 && sizeof(approx_rounds) == 72);
static_assert(sizeof(approx_packing) == 96);
#endif

#endif
