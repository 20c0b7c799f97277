// Two kernels that copy a caller's arrays to a program's arguments, and its results back.

constexpr int kTransferThreads = 128;

/// A field of all queries, in the workspace.
struct Place {
  double *numbers;
  long long size;
};

/// Where an argument's numbers come from: the caller's array, or else a constant.
struct Source {
  const char *field = "";
  double constant = 0;
  const void *array = nullptr;
  int rows = 0; ///< Of the array. The field gets them all negated, and then all as they are.
  bool isLength = false, isInteger = false;
  Place to{};
};

/// A result that goes to the caller's `array`, less the first numbers.
struct Sink {
  const char *field = "";
  double *array = nullptr;
  double unknown = 0; ///< Stands for the numbers of a query that fails.
  double sign = 1;
  long long skipped = 0;
  Place from{};
};

/// The kernels' parameter. A block serves each query.
struct Transfer {
  Source sources[13];
  Sink sinks[2];       ///< Values, or lower and upper bounds.
  long long count = 0; ///< Of one query's numbers in each sink.
  int isFloat32 = 0;
  float subnormal = 1e-40f; ///< The compiler cannot know it, so the device has to multiply it.
  long long first = 0;      ///< The index of block 0's query in the caller's arrays.
  const long long *outcomes = nullptr;
};

#ifdef __CUDACC__
DEVICE bool isFinite(double number) { return ieee::abs(number) < bitcast(u64(0x7ff) << 52); }

/// Returns false, and gives 0, if the caller's number is not allowed.
DEVICE bool fetch(const Transfer &t, const Source &source, i64 at, double &number) {
  number = source.isInteger ? bitcast(u64(source.constant)) : source.constant;
  if (!source.array)
    return true;
  const i64 negated = source.rows > 0 ? source.to.size / 2 : 0, given = source.to.size - negated;
  const i64 index = (t.first + blockIdx.x) * given + at % given;
  const double value = t.isFloat32 ? static_cast<const float *>(source.array)[index]
                                   : static_cast<const double *>(source.array)[index];
  const bool isAllowed = isFinite(value) && (!source.isLength || value >= 0);
  number = !isAllowed ? 0 : at < negated ? -value : value;
  return isAllowed;
}

extern "C" __global__ void __launch_bounds__(kTransferThreads, 1)
    MODEL_write_records(const Transfer t) {
  for (const Source &source : t.sources)
    for (i64 at = threadIdx.x; at < source.to.size; at += kTransferThreads)
      fetch(t, source, at, source.to.numbers[blockIdx.x * source.to.size + at]);
}

extern "C" __global__ void __launch_bounds__(kTransferThreads, 1)
    MODEL_read_records(const Transfer t) {
  const bool areBounds = t.sinks[1].array != nullptr;
  const bool flushes = bitcast(ieee::mul(t.subnormal, t.subnormal + 0.5f)) == 0;
  bool fails = t.outcomes[4 * blockIdx.x] != kFinished || (areBounds && flushes);
  double number;
  for (const Source &source : t.sources)
    for (i64 at = threadIdx.x; at < source.to.size; at += kTransferThreads)
      fails |= !fetch(t, source, at, number);
  fails = __syncthreads_or(fails);

  for (const Sink &sink : t.sinks)
    for (i64 at = threadIdx.x; sink.array && at < t.count; at += kTransferThreads) {
      number = sink.sign * sink.from.numbers[blockIdx.x * sink.from.size + sink.skipped + at];
      sink.array[(t.first + blockIdx.x) * t.count + at] =
          fails || (areBounds && !isFinite(number)) ? sink.unknown : number;
    }
}
#endif
