/* What the compiler emits and the runtime runs. They share this header and nothing else. */
#ifndef APPROX_MODULE_H
#define APPROX_MODULE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any change to these structs, or to what a program means, needs a new one. */
#define APPROX_MODULE_VERSION 5

/* If the network ends in one softmax over all its outputs, each program is there again with this
 * before its name, for the network without that softmax. */
#define APPROX_LOGITS_PREFIX "logits."

/* If the module holds two networks of one shape, the programs of verify may be there again with
 * this before their names. In those the second network reads the sum of both networks' inputs. */
#define APPROX_TIED_PREFIX "tied."

/* A program is a function of one query. Its signature names its arguments and its results, and
 * docs/programs.md says what they mean. */
enum approx_element { APPROX_REAL = 0 /* double */, APPROX_INTEGER = 1 /* int64_t */ };

typedef struct approx_field {
  const char *name;
  int64_t element; /* An approx_element. */
  int64_t size;    /* How many numbers it has, or each of its rows has. */
  /* Whether the caller chooses how many rows it has. A missing row reads as NaN, and what is
   * written to one is dropped. */
  int64_t has_rows;
} approx_field;

#define APPROX_MOST_ARGUMENTS 16
#define APPROX_MOST_RESULTS 12

typedef struct approx_signature {
  const approx_field *arguments;
  int64_t argument_count;
  const approx_field *results;
  int64_t result_count;
} approx_signature;

/* One field of all of a call's queries, in the memory of the device that runs them. */
typedef struct approx_buffer {
  void *data;
  int64_t stride; /* In numbers, from one query to the next. With 0 they share an argument. */
  int64_t rows;   /* Read only if the field has rows. */
} approx_buffer;

/* One for each field, in the signature's order. */
typedef struct approx_buffers {
  approx_buffer arguments[APPROX_MOST_ARGUMENTS];
  approx_buffer results[APPROX_MOST_RESULTS];
} approx_buffers;

/* With at most this many inputs, "crown" and "alpha-crown" begin with a zonotope. */
#define APPROX_FEW_INPUTS 16

/* With more, the margins of one label are too many forms for one run. */
#define APPROX_MANY_OUTPUTS 724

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

/* One kernel's sites, of which any threads may run any parts at once. */
typedef struct approx_sites {
  /* `scratch` is the thread's own, and is aligned to 64 bytes. `begin` is less than `end`. */
  void (*run)(const struct approx_sites *sites, void *scratch, int64_t begin, int64_t end);
  void *workspace;
  const void *step;
  int64_t count;
  int64_t scratch_size;
  int64_t work; /* About how many multiply-adds they take in all. */
} approx_sites;

/* A kernel with less work than this is over before another thread has started. */
#define APPROX_LEAST_SPREAD 4000000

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
  approx_buffers buffers;
  approx_event *events; /* [queries][event_capacity] */
  int64_t event_capacity;
  approx_outcome *outcomes; /* [queries] */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t padding; /* Up to `stop`, members then lie where they do with pointers of 64 bits. */
#endif
  void *workspace;        /* Aligned to 64 bytes, with any contents. Touched only as needed. */
  int64_t workspace_size; /* At least the program's `least_workspace`. */
  /* Polled between kernels and within long ones. Setting it ends the call early. It stays set. */
  const int32_t *stop;
  /* May be null. Otherwise a CPU program leaves such rounds to it, and goes on once the planes are
   * as all rounds would have left them, or the progress says why not. */
  void (*share)(void *context, const approx_rounds *rounds);
  void *share_context;
  /* May be null. Otherwise a CPU program calls it before each kernel that makes many rows. It may
   * set `*stop`, which spares the caller a second thread. */
  void (*attend)(void *context);
  void *attend_context;
  const void *packed; /* The end of the packed tables. */
  /* May be null. Otherwise a CPU program offers it each large kernel. It runs all the sites and
   * returns 1, or runs none and returns 0. */
  int64_t (*spread)(void *context, const approx_sites *sites);
  void *spread_context;
} approx_call;

typedef struct approx_program {
  const char *name;
  approx_signature signature;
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

/* The one parameter of a CUDA kernel. Addresses are the device's. */
typedef struct approx_cuda_launch {
  uint64_t constants;
  uint64_t table;    /* The step's. */
  int32_t rounds[4]; /* For each repeat around the step, outermost first, the rounds done. */
  approx_buffers buffers;
  /* A bit for each real argument without rows: whether its numbers are floats, and whether a
   * query's first number stands for all its others. */
  uint64_t singles, uniforms;
  uint64_t events, outcomes; /* As in approx_call. */
  uint64_t workspace;        /* [queries][workspace_size], with any contents. */
  int64_t queries, event_capacity;
  int64_t workspace_size; /* A multiple of 64, and at least the program's `least_workspace`. */
} approx_cuda_launch;

/* A small step is not launched: it is a phase, and one kernel runs a list of those. */
typedef struct approx_cuda_phase {
  uint16_t function, blocks; /* The step's `count` and `blocks`. */
  /* The step's, over 8. With no blocks, it is instead the new value of `rounds[function]`. */
  uint32_t table;
} approx_cuda_phase;

#define APPROX_MOST_PHASES 400
#define APPROX_PHASE_THREADS 128

/* That kernel's parameter, within CUDA's 4 KB. On a grid of (1, 1, z), block b serves the queries
 * b, b + z and so on, all in slice b of the workspace. */
typedef struct approx_cuda_phases {
  approx_cuda_launch launch;
  int64_t count;
  approx_cuda_phase list[APPROX_MOST_PHASES];
} approx_cuda_phases;

/* Steps that launch nothing. All but a call hold the `length` steps that follow them. */
enum approx_cuda_control {
  APPROX_CUDA_REPEAT = -1,  /* Runs them as often as the first query's argument `count` says. */
  APPROX_CUDA_ONCE = -2,    /* Runs them if `rounds[count]` is 0. */
  APPROX_CUDA_ROUTINE = -3, /* Passes them by. */
  APPROX_CUDA_CALL = -4     /* Runs those of the routine that is `count` steps before it. */
};

/* A launch on a grid of (blocks, y, z), a phase or a control. launches.h walks them. */
typedef struct approx_cuda_step {
  int64_t kernel; /* An index in the module's kernels, or an approx_cuda_control. */
  int64_t blocks;
  int64_t threads; /* 0 for a phase. */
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
  int64_t phases_kernel; /* -1 if there are no phases. Its source needs theirs before it. */
} approx_cuda_program;

/* A kernel, or a phase's function. */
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
   *        "layers", "neurons", "weights", "exact", "continuous"}, and perhaps "pictures", the
   * results of "picture", "external_data": [{"name", "sha256"}], the files of weights, "rounds_at",
   * a node that rounds a variable, and the compiler's "options".
   * A network is "exact" if it is piecewise linear, and folding rounded none of its weights. */
  const char *description;
  /* What `run` needs: "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64" or
   * "cortex-m7". */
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
/* All that a freestanding program reads, at the offsets that the compiler has built in. */
static_assert(sizeof(approx_buffer) == 24 && offsetof(approx_buffer, stride) == 8);
static_assert(offsetof(approx_call, buffers) == 16 && offsetof(approx_call, outcomes) == 704);
static_assert(offsetof(approx_call, workspace) == 712 && offsetof(approx_call, stop) == 728);
#if UINTPTR_MAX == UINT64_MAX
static_assert(sizeof(approx_call) == 792 && sizeof(approx_program) == 104);
static_assert(sizeof(approx_cuda_launch) == 768 && sizeof(approx_cuda_step) == 64);
static_assert(sizeof(approx_module) == 104 && sizeof(approx_rounds) == 72);
static_assert(sizeof(approx_packing) == 96 && sizeof(approx_field) == 32);
static_assert(sizeof(approx_sites) == 48 && sizeof(approx_cuda_phases) == 3976);
#endif
#endif

#endif
