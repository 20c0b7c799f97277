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
  approx_signature signature;
  approx_cuda_program plan;
};

// TABLES

static_assert(sizeof(Transfer) == sizeof(approx_cuda_launch),
              "the simulator knows two sizes of parameter");

using approx_launches::divideUp;
using approx_launches::kLongestAxis;
using approx_launches::lesser;

constexpr int64_t kBlocksWanted = 2048; // For a kernel that can share its work out.
constexpr int64_t kMostRows = kOutputs > 16 ? kOutputs : 16;
constexpr double kInfinity = __builtin_huge_val();

int64_t aligned(int64_t bytes) { return divideUp(bytes, 64) * 64; }
uint64_t addressOf(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }
bool isNamed(const char *name, const char *wanted) { return __builtin_strcmp(name, wanted) == 0; }

const Program *findProgram(const char *name) {
  for (const Program &program : kPrograms)
    if (name && isNamed(program.name, name))
      return &program;
  return nullptr;
}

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

  /// Runs all queries, as many at a time as fit. Fields that `t` does not name are the call's
  /// buffers. But if it has a sink, results and outcomes stay in the workspace.
  approx_status run(const char *name, const approx_call &call, Transfer t) {
    const Program *program = findProgram(name);
    if (!require(program, "the source has no such program. Check approx-opt's --analyses, or "
                          "ask for float64 if a weight is beyond float32's range"))
      return status;
    launch.constants = addressOf(queue->constants);
    launch.event_capacity = call.event_capacity;
    launch.queries = 1;
    const int64_t records = aligned(bind(program->signature, call, t));
    const int64_t fitting =
        queue->workspace_size / (records + aligned(program->plan.least_workspace));
    require(fitting > 0, "the workspace is too small for one query. See workspace_size");
    const int64_t together = lesser(lesser(fitting, call.queries), kLongestAxis);
    for (; t.first < call.queries && status == APPROX_OK; t.first += together) {
      launch.queries = lesser(together, call.queries - t.first);
      launch.workspace = addressOf(queue->workspace) + together * records;
      launch.workspace_size = (queue->workspace_size / together - records) / 64 * 64;
      bind(program->signature, call, t);
      start(APPROX_KERNEL(MODEL_write_records), launch.queries, 1, 1, kTransferThreads, &t);
      walk(program->plan);
      if (t.sinks[0].array)
        start(APPROX_KERNEL(MODEL_read_records), launch.queries, 1, 1, kTransferThreads, &t);
    }
    return status;
  }

  approx_status status = APPROX_OK;

private:
  /// Gives each field a buffer for the launch's queries. Returns the bytes of workspace that takes.
  int64_t bind(const approx_signature &signature, const approx_call &call, Transfer &t) {
    double *room = static_cast<double *>(queue->workspace);
    const auto take = [&](approx_buffer &buffer, int64_t size, int64_t rows) {
      buffer = {room, size, rows};
      room += size * launch.queries;
      return Place{static_cast<double *>(buffer.data), size};
    };
    const auto check = [&](const approx_field &field, approx_buffer &buffer) {
      require(field.has_rows && buffer.rows <= 0 ? buffer.rows == 0 : buffer.data != nullptr,
              "a buffer is null, or its number of rows is negative");
    };
    launch.buffers = call.buffers;
    for (int64_t i = 0; i < signature.argument_count; ++i) {
      const approx_field &field = signature.arguments[i];
      approx_buffer &buffer = advance(launch.buffers.arguments[i], t.first);
      for (Source &source : t.sources)
        if (isNamed(field.name, source.field)) {
          const int64_t rows = field.has_rows ? 2 * int64_t{source.rows} : 1;
          source.to = take(buffer, rows * field.size, rows);
          source.isInteger = field.element == APPROX_INTEGER;
          counts[i] = source.isInteger ? int64_t(source.constant) : 0;
        }
      check(field, buffer);
    }
    for (int64_t i = 0; i < signature.result_count; ++i) {
      const approx_field &field = signature.results[i];
      approx_buffer &buffer = advance(launch.buffers.results[i], t.first);
      const Place place =
          t.sinks[0].array && !field.has_rows ? take(buffer, field.size, 1) : Place{};
      for (Sink &sink : t.sinks)
        sink.from = isNamed(field.name, sink.field) ? place : sink.from;
      check(field, buffer);
    }
    t.outcomes = reinterpret_cast<long long *>(room);
    launch.outcomes =
        addressOf(t.sinks[0].array ? static_cast<void *>(room) : call.outcomes + t.first);
    launch.events = addressOf(call.events + t.first * call.event_capacity);
    return addressOf(room) - addressOf(queue->workspace) + launch.queries * sizeof(approx_outcome);
  }

  static approx_buffer &advance(approx_buffer &buffer, int64_t queries) {
    buffer.data = static_cast<double *>(buffer.data) + (buffer.data ? queries * buffer.stride : 0);
    return buffer;
  }

  void walk(const approx_cuda_program &plan) {
    const auto startOne = [this](const approx_launches::Launch &one) {
      start(kKernels[one.kernel], one.grid[0], one.grid[1], one.grid[2], one.threads,
            one.parameter);
      return status == APPROX_OK;
    };
    approx_launches::Walk<decltype(startOne)>(
        plan, launch, {counts, launch.queries, kBlocksWanted, kMostShares}, startOne)
        .run();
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
  approx_cuda_launch launch{};
  int64_t counts[APPROX_MOST_ARGUMENTS]{}; ///< The arguments that are whole constants.
};

int64_t workspaceSize(int64_t queries) {
  int64_t each = 0;
  for (const Program &program : kPrograms)
    each = each > program.plan.least_workspace ? each : program.plan.least_workspace;
  // A row can take as much again as a query that makes none.
  const int64_t forRows = lesser(256 * each, int64_t(64) << 20) + 8 * each + (1 << 18);
  const int64_t copies = 16 * (kInputs + lesser(kMostRows, 64) * kOutputs);
  return lesser(queries > 1 ? queries : 1, kLongestAxis) * aligned(each + forRows + copies);
}

bool isType(int32_t type) { return type == APPROX_FLOAT32 || type == APPROX_FLOAT64; }

approx_call callOf(int64_t queries) {
  approx_call call{};
  call.queries = queries;
  return call;
}

approx_status eval(const approx_cuda_queue *queue, int64_t queries, int32_t type,
                   const void *inputs, double *outputs, approx_error *error) {
  Call call(queue, error);
  call.require(inputs && outputs && queries >= 0 && isType(type),
               "an array is null, or the count or the type is wrong");
  return call.run("eval", callOf(queries),
                  {{{"input", 0, inputs}},
                   {{"output", outputs, __builtin_nan("")}},
                   kOutputs,
                   type == APPROX_FLOAT32});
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
         call.require(effort.method >= 0 &&
                          (effort.method <= APPROX_METHOD_ALPHA_CROWN ||
                           effort.method == APPROX_METHOD_CROWN_IBP) &&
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
  const int64_t rows = request->rows;
  const char *const methods[] = {
      "crown",      rows > 0 ? "ibp-objective" : "ibp", "zonotope", "zonotope", "crown", "crown",
      "alpha-crown"};
  const bool isCrownIbp = effort.method == APPROX_METHOD_CROWN_IBP;
  char program[32];
  __builtin_snprintf(program, sizeof program, "%s.f%d",
                     isCrownIbp ? "crown" : methods[effort.method],
                     effort.precision == APPROX_PRECISION_F64 ? 64 : 32);
  const bool isZonotope = effort.method == APPROX_METHOD_ZONOTOPE;
  const Transfer transfer{
      {{"center", 0, request->center},
       {"radius", request->eps, request->radius, 0, true},
       {"clip_low", -kInfinity},
       {"clip_high", kInfinity},
       {"ball", 0},
       {"norm", 2},
       {"objective", 0, request->objective, int(rows)},
       {"forms", double(2 * rows)},
       {"parallel", double(isZonotope || effort.method == APPROX_METHOD_FAST_LIN)},
       {"symbols", 1},
       {"parts", double(!isZonotope || rows > 0)},
       {"hidden_parts", double(!isCrownIbp)},
       {"steps", double(effort.steps > 0 ? effort.steps : 20)}},
      {{rows > 0 ? "bounds" : "output_lower", request->lower, -kInfinity, rows > 0 ? -1.0 : 1.0},
       {rows > 0 ? "bounds" : "output_upper", request->upper, kInfinity, 1, rows}},
      rows > 0 ? rows : kOutputs,
      request->type == APPROX_FLOAT32};
  return call.run(program, callOf(request->queries), transfer);
}

const approx_signature *signature(const char *name) {
  const Program *program = findProgram(name);
  return program ? &program->signature : nullptr;
}

approx_status run(const approx_cuda_queue *queue, const char *program, const approx_call *given,
                  int64_t parts, int64_t steps, approx_error *error) {
  Call call(queue, error);
  if (call.require(given && given->outcomes && (given->events || given->event_capacity == 0),
                   "the call, its outcomes or its events are null") &&
      call.require((given->queries | given->event_capacity | parts | steps) >= 0 &&
                       (parts | steps) <= INT32_MAX,
                   "a count is negative or too large"))
    call.run(program, *given,
             {{{"parts", double(parts)}, {"hidden_parts", double(parts)}, {"steps", double(steps)}},
              {}});
  return call.status;
}

} // namespace

extern "C" const approx_cuda_model MODEL_cuda = {
    APPROX_ABI_VERSION, kInputs, kOutputs, kConstants, sizeof kConstants - 1,
    workspaceSize,      eval,    bounds,   signature,  run};
