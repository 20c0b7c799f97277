// The C boundary: null pointers are refused here, and no exception passes.
#include "analyses/Analyses.h"
#include "support/Error.h"

#include <cstdio>

using namespace approx::runtime;

namespace {

approx_status report(approx_error *error, approx_status status, const char *message) {
  if (error)
    std::snprintf(error->message, sizeof error->message, "%s", message);
  return status;
}

template <typename Action>
approx_status guarded(approx_error *error, const Action &action) noexcept {
  try {
    action();
    return report(error, APPROX_OK, "");
  } catch (const Error &failure) {
    return report(error, failure.status, failure.what());
  } catch (const std::bad_alloc &) {
    return report(error, APPROX_MACHINE_FAILURE, "out of memory");
  } catch (const std::exception &failure) {
    return report(error, APPROX_INTERNAL_ERROR, failure.what());
  } catch (...) {
    return report(error, APPROX_INTERNAL_ERROR, "a callback threw an exception");
  }
}

template <typename Pointee>
Pointee &required(Pointee *pointer, const char *name) {
  if (!pointer)
    throw badInput(name, " is null");
  return *pointer;
}

approx_options checked(const approx_options *given) {
  constexpr int kMostThreads = 4096;
  const approx_options options = given ? *given : approx_options{};
  if (options.threads < 0 || options.threads > kMostThreads)
    throw badInput("cannot use ", options.threads, " threads: the most is ", kMostThreads);
  if (options.memory < 0 || options.memory_held < 0 || !(options.timeout >= 0))
    throw badInput("limits on memory and time must be positive, or 0 for none");
  if (options.shards < 0 || options.shard < 0 || options.shard >= std::max(options.shards, 1))
    throw badInput("shard: there is no shard ", options.shard, " of ", options.shards,
                   ". They are counted from 0");
  return options;
}

/// Whether a request asks only which output is the largest.
template <typename Request>
bool isAboutLabels(const Request &) {
  return false;
}
bool isAboutLabels(const approx_radius_request &request) { return !request.stationary; }
template <typename Request>
  requires requires { &Request::event; }
bool isAboutLabels(const Request &request) {
  return request.event == APPROX_EVENT_LABEL || request.event == APPROX_EVENT_PREDICTED;
}
bool isAboutLabels(const approx_bounds_request &request) {
  return request.target == APPROX_TARGET_LABEL || request.target == APPROX_TARGET_PREDICTED;
}

approx_eval_result resultIn(const approx_eval_batch &batch, int64_t i,
                            const approx_module &module) {
  return {batch.common, batch.outputs ? batch.outputs + i * module.output_size : nullptr};
}

approx_bounds_result resultIn(const approx_bounds_batch &batch, int64_t i, const approx_module &) {
  const int64_t first = i * batch.count;
  return {batch.common,        batch.count,     batch.lower + first,
          batch.upper + first, batch.labels[i], batch.verified[i],
          batch.precision,     batch.logits,    batch.findings};
}

/// If the analysis delivers batches and the callback takes single results, they are taken apart.
template <typename Request, typename Delivered, typename Result>
approx_status analyse(const char *name, Analysis<Request, Delivered> &analysis,
                      approx_verifier *verifier, const Request *request,
                      const approx_options *options, int (*callback)(void *, const Result *),
                      void *context, approx_error *error) {
  return guarded(error, [&] {
    auto &deliver = required(callback, "the callback");
    const approx_verifier &whole = required(verifier, "the verifier");
    approx_verifier chosen =
        isAboutLabels(required(request, "the request")) ? whole.forLabels() : whole;
    chosen.analysis = name;
    const auto hand = [&](const Result &result) {
      if (deliver(context, &result) != 0)
        throw Error(APPROX_ABORTED, "the callback asked to stop");
    };
    analysis(chosen, *request, checked(options), [&](const Delivered &delivered) {
      if constexpr (std::is_same_v<Delivered, Result>)
        hand(delivered);
      else
        for (int64_t i = 0; i < delivered.queries; ++i) {
          Result result = resultIn(delivered, i, whole.module);
          result.common.query += i;
          hand(result);
        }
    });
  });
}

} // namespace

approx_status approx_create_for_abi(int32_t abi_version, const approx_module *module,
                                    approx_verifier **verifier, approx_error *error) {
  return guarded(error, [&] {
    required(verifier, "the place for the verifier") = nullptr;
    if (abi_version != APPROX_ABI_VERSION)
      throw badInput("the program was compiled for version ", abi_version,
                     " of Approx's ABI, and this library has version ", APPROX_ABI_VERSION,
                     ". Compile the program again with the library's own header");
    *verifier = new approx_verifier(required(module, "the module"));
  });
}

void approx_destroy(approx_verifier *verifier) { delete verifier; }

approx_status approx_eval(approx_verifier *verifier, const approx_array *inputs,
                          const approx_options *options, approx_eval_callback callback,
                          void *context, approx_error *error) {
  return analyse("eval", driveEval, verifier, inputs, options, callback, context, error);
}

approx_status approx_eval_batches(approx_verifier *verifier, const approx_array *inputs,
                                  const approx_options *options,
                                  approx_eval_batch_callback callback, void *context,
                                  approx_error *error) {
  return analyse("eval", driveEval, verifier, inputs, options, callback, context, error);
}

approx_status approx_segment(approx_verifier *verifier, const approx_segment_request *request,
                             const approx_options *options, approx_segment_callback callback,
                             void *context, approx_error *error) {
  return analyse("segment", driveSegment, verifier, request, options, callback, context, error);
}

approx_status approx_probability(approx_verifier *verifier,
                                 const approx_probability_request *request,
                                 const approx_options *options,
                                 approx_probability_callback callback, void *context,
                                 approx_error *error) {
  return analyse("probability", driveProbability, verifier, request, options, callback, context,
                 error);
}

approx_status approx_bounds(approx_verifier *verifier, const approx_bounds_request *request,
                            const approx_options *options, approx_bounds_callback callback,
                            void *context, approx_error *error) {
  return analyse("bounds", driveBounds, verifier, request, options, callback, context, error);
}

approx_status approx_bounds_batches(approx_verifier *verifier, const approx_bounds_request *request,
                                    const approx_options *options,
                                    approx_bounds_batch_callback callback, void *context,
                                    approx_error *error) {
  return analyse("bounds", driveBounds, verifier, request, options, callback, context, error);
}

approx_status approx_jacobian(approx_verifier *verifier, const approx_jacobian_request *request,
                              const approx_options *options, approx_jacobian_callback callback,
                              void *context, approx_error *error) {
  return analyse("jacobian", driveJacobian, verifier, request, options, callback, context, error);
}

approx_status approx_lipschitz(approx_verifier *verifier, const approx_lipschitz_request *request,
                               const approx_options *options, approx_lipschitz_callback callback,
                               void *context, approx_error *error) {
  return analyse("jacobian", driveLipschitz, verifier, request, options, callback, context, error);
}

approx_status approx_radius(approx_verifier *verifier, const approx_radius_request *request,
                            const approx_options *options, approx_radius_callback callback,
                            void *context, approx_error *error) {
  return analyse("radius", driveRadius, verifier, request, options, callback, context, error);
}

approx_status approx_verify(approx_verifier *verifier, const approx_verify_request *request,
                            const approx_options *options, approx_verify_callback callback,
                            void *context, approx_error *error) {
  return analyse("verify", driveVerify, verifier, request, options, callback, context, error);
}
