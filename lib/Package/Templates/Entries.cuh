// The host's side: the functions of approx_cuda_model.
namespace {

struct Kernel {
  const char *name;
  const void *function; ///< Null unless nvcc built it.
};

#undef APPROX_KERNEL
#ifdef __CUDACC__
#define APPROX_KERNEL(function) {#function, reinterpret_cast<const void *>(function)}
#else
#define APPROX_KERNEL(function) {#function, nullptr}
#endif

struct Program {
  const char *name;
  int64_t argumentSize, resultSize;
  approx_cuda_program plan;
};

// TABLES

static_assert(kOptions == APPROX_BOUNDS_OPTIONS && APPROX_BOUNDS_ROWS == 4 &&
                  APPROX_BOUNDS_STEPS == 8,
              "argumentAt follows approx_bounds_option");

constexpr int64_t kLongestAxis = 65535; // CUDA's limit on a grid's y and z.
constexpr int64_t kBlocksWanted = 2048; // For a kernel that can share its work out.
constexpr int64_t kMostRows = kOutputs > 16 ? kOutputs : 16;

int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
int64_t aligned(int64_t bytes) { return divideUp(bytes, 64) * 64; }
uint64_t addressOf(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

/// One call of an entry point. After its first failure it does nothing more.
class Call {
public:
  Call(const approx_cuda_queue *queue, approx_error *error) : queue(queue), error(error) {
    if (error)
      error->message[0] = '\0';
    require(queue && queue->constants && queue->workspace,
            "the queue, its constants or its workspace is null") &&
        require((addressOf(queue->constants) | addressOf(queue->workspace)) % 64 == 0,
                "the constants and the workspace must be aligned to 64 bytes");
  }

  bool require(bool holds, const char *message, approx_status otherwise = APPROX_BAD_INPUT) {
    if (!holds && status == APPROX_OK) {
      status = otherwise;
      if (error)
        __builtin_snprintf(error->message, sizeof error->message, "%s", message);
    }
    return status == APPROX_OK;
  }

  /// Chooses the program whose name is these two joined.
  bool choose(const char *stem, const char *suffix) {
    const auto length = __builtin_strlen(stem);
    for (const Program &candidate : kPrograms)
      if (__builtin_strncmp(candidate.name, stem, length) == 0 &&
          __builtin_strcmp(candidate.name + length, suffix) == 0)
        program = &candidate;
    return require(program, "the source has no such program. Check approx-opt's --analyses, or "
                            "ask for float64 if a weight is beyond float32's range");
  }

  /// Runs all queries, as many at a time as fit. With `transfer`, records are in the workspace.
  void run(const approx_call &call, const double *repeats, Transfer *transfer) {
    approx_cuda_launch launch{};
    launch.constants = addressOf(queue->constants);
    launch.workspace = addressOf(queue->workspace);
    launch.argument_stride = program->argumentSize + call.extra_arguments;
    launch.result_stride = program->resultSize;
    launch.event_capacity = call.event_capacity;
    const int64_t records =
        transfer ? aligned(8 * (launch.argument_stride + launch.result_stride) + 32) : 0;
    const int64_t fitting =
        queue->workspace_size / (records + aligned(program->plan.least_workspace));
    if (!require(fitting > 0, "the workspace is too small for one query. See workspace_size"))
      return;
    const int64_t together = least(least(fitting, call.queries), kLongestAxis);
    for (int64_t first = 0; first < call.queries && status == APPROX_OK; first += together) {
      launch.queries = least(together, call.queries - first);
      launch.workspace_size = (queue->workspace_size / together - records) / 64 * 64;
      if (transfer)
        runWithRecords(launch, first, repeats, *transfer);
      else
        runInPlace(launch, first, repeats, call);
    }
  }

  approx_status status = APPROX_OK;

private:
  void runInPlace(approx_cuda_launch launch, int64_t first, const double *repeats,
                  const approx_call &call) {
    launch.arguments = addressOf(call.arguments) + 8 * first * launch.argument_stride;
    launch.results = addressOf(call.results) + 8 * first * launch.result_stride;
    launch.events = addressOf(call.events) + sizeof(approx_event) * first * call.event_capacity;
    launch.outcomes = addressOf(call.outcomes + first);
    walk(launch, program->plan.steps, program->plan.step_count, repeats, nullptr, 0);
  }

  void runWithRecords(approx_cuda_launch launch, int64_t first, const double *repeats, Transfer t) {
    char *const spare =
        static_cast<char *>(queue->workspace) + launch.queries * launch.workspace_size;
    t.outcomes = reinterpret_cast<long long *>(spare);
    t.arguments = reinterpret_cast<double *>(spare + sizeof(approx_outcome) * launch.queries);
    t.results = t.arguments + launch.queries * launch.argument_stride;
    t.first = first;
    t.argumentStride = launch.argument_stride;
    t.resultStride = launch.result_stride;
    t.subnormal = 1e-40f;
    launch.outcomes = addressOf(t.outcomes);
    launch.arguments = addressOf(t.arguments);
    launch.results = addressOf(t.results);
    start(APPROX_KERNEL(MODEL_write_records), launch.queries, 1, 1, kTransferThreads, &t);
    walk(launch, program->plan.steps, program->plan.step_count, repeats, &t, 0);
    start(APPROX_KERNEL(MODEL_read_records), launch.queries, 1, 1, kTransferThreads, &t);
  }

  /// The first query's argument at `place`, which says how often to repeat.
  double countAt(int64_t place, const double *firstRecord, const Transfer *t) {
    if (t)
      return place == 2 * kInputs + APPROX_BOUNDS_STEPS ? t->steps : t->parts;
    return require(firstRecord, "this program repeats steps, so it needs first_record")
               ? firstRecord[place]
               : 0;
  }

  void walk(approx_cuda_launch &launch, const approx_cuda_step *steps, int64_t count,
            const double *firstRecord, const Transfer *t, int depth) {
    for (const approx_cuda_step *step = steps; step < steps + count; step += 1 + step->length) {
      if (step->kernel == APPROX_CUDA_REPEAT) {
        const double rounds = countAt(step->count, firstRecord, t);
        int64_t &round = launch.rounds[depth];
        for (round = 0; double(round) < rounds && status == APPROX_OK; ++round)
          walk(launch, step + 1, step->length, firstRecord, t, depth + 1);
      } else if (step->kernel == APPROX_CUDA_CALL ||
                 (step->kernel == APPROX_CUDA_ONCE && launch.rounds[step->count] == 0)) {
        const approx_cuda_step *holder = step->kernel == APPROX_CUDA_CALL ? step - step->count : step;
        walk(launch, holder + 1, holder->length, firstRecord, t, depth);
      }
      if (step->kernel < 0)
        continue;
      const int64_t z = divideUp(launch.queries, step->queries);
      const int64_t y = step->shares != 0 ? divideUp(kBlocksWanted, step->blocks * z) : 1;
      launch.table = launch.constants + step->table;
      start(kKernels[step->kernel], step->blocks, least(y, kMostShares), z, step->threads, &launch);
    }
  }

  void start(Kernel kernel, int64_t x, int64_t y, int64_t z, int64_t threads, void *parameter) {
    if (status != APPROX_OK)
      return;
    const uint32_t grid[] = {uint32_t(x), uint32_t(y), uint32_t(z)};
    if (queue->launch) {
      require(queue->launch(queue->launch_context, kernel.name, grid, uint32_t(threads), &parameter,
                            queue->stream) == 0,
              "the queue's launch function failed", APPROX_MACHINE_FAILURE);
    } else if (require(kernel.function, "nvcc did not build this, so the queue needs `launch`")) {
#ifdef __CUDACC__
      const cudaError_t result = cudaLaunchKernel(kernel.function, dim3(grid[0], grid[1], grid[2]),
                                                  dim3(uint32_t(threads)), &parameter, 0,
                                                  static_cast<cudaStream_t>(queue->stream));
      require(result == cudaSuccess, cudaGetErrorString(result), APPROX_MACHINE_FAILURE);
#endif
    }
  }

  /// A small layer has too few rows for more.
  static constexpr int64_t kMostShares = 32;

  const approx_cuda_queue *queue;
  approx_error *error;
  const Program *program = nullptr;
};

int64_t workspaceSize(int64_t queries) {
  int64_t each = 0;
  for (const Program &program : kPrograms)
    each = each > program.plan.least_workspace ? each : program.plan.least_workspace;
  // A row can take as much again as a query that makes none.
  const int64_t forRows = least(256 * each, int64_t(64) << 20) + 8 * each + (1 << 18);
  const int64_t records = 8 * (2 * kInputs + kOptions + (2 + 2 * least(kMostRows, 64)) * kOutputs);
  return least(queries > 1 ? queries : 1, kLongestAxis) * aligned(each + forRows + records);
}

bool isType(int32_t type) { return type == APPROX_FLOAT32 || type == APPROX_FLOAT64; }

approx_status eval(const approx_cuda_queue *queue, int64_t queries, int32_t type,
                   const void *inputs, double *outputs, approx_error *error) {
  Call call(queue, error);
  if (call.require(inputs && outputs && queries >= 0 && isType(type),
                   "an array is null, or the count or the type is wrong") &&
      call.choose("eval", "")) {
    Transfer t{};
    t.center = inputs;
    t.lower = outputs;
    t.isFloat32 = type == APPROX_FLOAT32;
    approx_call records{};
    records.queries = queries;
    call.run(records, nullptr, &t);
  }
  return call.status;
}

bool isValid(Call &call, const approx_cuda_bounds_request &request) {
  const approx_effort &effort = request.effort;
  return call.require(request.center && request.lower && request.upper && request.queries >= 0 &&
                          isType(request.type),
                      "an array is null, or the count or the type is wrong") &&
         call.require(request.eps >= 0 && request.eps <= 1e300,
                      "eps: must be finite, and not negative") &&
         call.require(request.objective ? request.rows > 0 && request.rows <= kMostRows
                                        : request.rows == 0,
                      "objective: needs from 1 row to 16, or to as many as there are outputs") &&
         call.require(effort.method >= 0 && effort.method <= APPROX_METHOD_ALPHA_CROWN &&
                          effort.precision >= 0 && effort.precision <= APPROX_PRECISION_F64 &&
                          effort.steps >= 0,
                      "effort: its method, precision or steps is out of range");
}

approx_status bounds(const approx_cuda_queue *queue, const approx_cuda_bounds_request *request,
                     approx_error *error) {
  Call call(queue, error);
  if (!call.require(request, "the request is null") || !isValid(call, *request))
    return call.status;
  const approx_effort &effort = request->effort;
  const char *const stems[] = {"crown",      request->rows > 0 ? "ibp-objective" : "ibp",
                               "zonotope",   "zonotope",
                               "crown",      "crown",
                               "alpha-crown"};
  if (!call.choose(stems[effort.method],
                   effort.precision == APPROX_PRECISION_F64 ? ".f64" : ".f32"))
    return call.status;
  const bool isZonotope = effort.method == APPROX_METHOD_ZONOTOPE;
  Transfer t{};
  t.center = request->center;
  t.radius = request->radius;
  t.objective = request->objective;
  t.lower = request->lower;
  t.upper = request->upper;
  t.eps = request->eps;
  t.rows = request->rows;
  t.isFloat32 = request->type == APPROX_FLOAT32;
  t.parallel = isZonotope || effort.method == APPROX_METHOD_FAST_LIN;
  t.parts = isZonotope && request->rows == 0 ? 0 : 1;
  t.steps = effort.method != APPROX_METHOD_ALPHA_CROWN ? 0 : effort.steps > 0 ? effort.steps : 20;
  t.symbols = 1;
  approx_call records{};
  records.queries = request->queries;
  records.extra_arguments = 2 * request->rows * kOutputs;
  call.run(records, nullptr, &t);
  return call.status;
}

approx_status run(const approx_cuda_queue *queue, const char *program, const approx_call *records,
                  const double *firstRecord, approx_error *error) {
  Call call(queue, error);
  if (call.require(program && records && records->arguments && records->outcomes &&
                       (records->results || records->events),
                   "the program, the call or one of its arrays is null") &&
      call.require(records->queries >= 0 && records->extra_arguments >= 0 &&
                       records->event_capacity >= 0,
                   "a count is negative") &&
      call.choose(program, ""))
    call.run(*records, firstRecord, nullptr);
  return call.status;
}

} // namespace

extern "C" const approx_cuda_model MODEL_cuda = {
    APPROX_ABI_VERSION, kInputs, kOutputs, kConstants, sizeof kConstants - 1,
    workspaceSize,      eval,    bounds,   run};
