// Two kernels that move a caller's arrays into the records of module.h, and results out of them.

constexpr int kOptions = 9; // APPROX_BOUNDS_OPTIONS
constexpr int kTransferThreads = 128;

/// Their parameter. A block serves each query.
struct Transfer {
  const void *center, *radius, *objective;
  double *arguments;
  const double *results;
  const long long *outcomes;
  double *lower, *upper; ///< With no `upper`, the records are those of "eval".
  double eps;
  long long first; ///< The index of block 0's query in the caller's arrays.
  long long rows, argumentStride, resultStride;
  int isFloat32, parallel, parts, steps;
  int symbols;
  float subnormal; ///< The compiler cannot know it, so the device has to multiply it.
};
static_assert(sizeof(Transfer) == 128, "as large as every other kernel's parameter");

#ifdef __CUDACC__
DEVICE double valueAt(const Transfer &t, const void *array, i64 index) {
  return t.isFloat32 ? static_cast<const float *>(array)[index]
                     : static_cast<const double *>(array)[index];
}

DEVICE double infinity() { return bitcast(u64(0x7ff) << 52); }
DEVICE bool isFinite(double number) { return ieee::abs(number) < infinity(); }

/// What the caller gave for one place in a record: centre | radius | options | -rows | rows
DEVICE double argumentAt(const Transfer &t, i64 query, i64 place) {
  if (place < kInputs)
    return valueAt(t, t.center, query * kInputs + place);
  if (place < 2 * kInputs)
    return t.radius ? valueAt(t, t.radius, (query - 1) * kInputs + place) : t.eps;
  const i64 option = place - 2 * kInputs;
  const i64 coefficients = t.rows * kOutputs;
  if (option >= kOptions) {
    const i64 index = option - kOptions;
    const double value = valueAt(t, t.objective, query * coefficients + index % coefficients);
    return index < coefficients ? -value : value;
  }
  switch (option) { // An approx_bounds_option.
  case 0:
    return -infinity();
  case 1:
    return infinity();
  case 3:
    return 2;
  case 4:
    return double(2 * t.rows);
  case 5:
    return t.parallel;
  case 6:
    return t.symbols;
  case 7:
    return t.parts;
  case 8:
    return t.steps;
  default:
    return 0;
  }
}

DEVICE bool isAllowed(i64 place, double value) {
  const i64 option = place - 2 * kInputs;
  const bool isRadius = place >= kInputs && option < 0;
  return (option >= 0 && option < kOptions) || (isFinite(value) && (!isRadius || value >= 0));
}

extern "C" __global__ void __launch_bounds__(kTransferThreads, 1)
    MODEL_write_records(const Transfer t) {
  const i64 block = blockIdx.x;
  for (i64 place = threadIdx.x; place < t.argumentStride; place += kTransferThreads) {
    const double value = argumentAt(t, t.first + block, place);
    t.arguments[block * t.argumentStride + place] = isAllowed(place, value) ? value : 0;
  }
}

extern "C" __global__ void __launch_bounds__(kTransferThreads, 1)
    MODEL_read_records(const Transfer t) {
  const i64 block = blockIdx.x;
  const i64 query = t.first + block;
  const bool flushes = bitcast(ieee::mul(t.subnormal, t.subnormal + 0.5f)) == 0;
  bool fails = t.outcomes[4 * block] != kFinished || (t.upper && flushes);
  for (i64 place = threadIdx.x; place < t.argumentStride; place += kTransferThreads)
    fails |= !isAllowed(place, argumentAt(t, query, place));
  fails = __syncthreads_or(fails);

  const double *results = t.results + block * t.resultStride;
  const i64 count = t.rows > 0 ? t.rows : kOutputs;
  for (i64 at = threadIdx.x; at < count; at += kTransferThreads) {
    if (!t.upper) {
      t.lower[query * count + at] = fails ? bitcast(~u64(0)) : results[at];
      continue;
    }
    const double lower = t.rows > 0 ? -results[2 * kOutputs + at] : results[at];
    const double upper = results[t.rows > 0 ? 2 * kOutputs + t.rows + at : kOutputs + at];
    t.lower[query * count + at] = !fails && isFinite(lower) ? lower : -infinity();
    t.upper[query * count + at] = !fails && isFinite(upper) ? upper : infinity();
  }
}
#endif
