/* The C API and, from C++17 on, a wrapper that owns a verifier, takes lambdas and throws. */
#ifndef APPROX_CXX_H
#define APPROX_CXX_H

#include "approx/approx.h"

#if defined(__cplusplus) && __cplusplus >= 201703L && defined(__cpp_exceptions)

#include <exception>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace approx {

struct Failure : std::runtime_error {
  Failure(approx_status status, const char *message) : runtime_error(message), status(status) {}
  approx_status status;
};

/// A view of floats or doubles, which must outlive the call that reads it.
template <typename Number>
approx_array rows(const Number *data, int64_t count, int64_t columns) {
  static_assert(std::is_same_v<Number, float> || std::is_same_v<Number, double>);
  return {data, std::is_same_v<Number, float> ? APPROX_FLOAT32 : APPROX_FLOAT64, count, columns, 0};
}

/// A contiguous container as one row.
template <typename Numbers>
approx_array row(const Numbers &numbers) {
  return rows(std::data(numbers), 1, static_cast<int64_t>(std::size(numbers)));
}

template <typename Numbers>
approx_array row(const Numbers &&temporary) = delete;

/// Each analysis calls `handle` with every result in order, on the calling thread. A result's
/// pointers are valid until it returns. What it throws ends the call and passes to the caller.
class Verifier {
public:
  explicit Verifier(const approx_module &module) {
    approx_verifier *made = nullptr;
    approx_error error;
    if (const approx_status status = approx_create(&module, &made, &error))
      throw Failure(status, error.message);
    verifier.reset(made);
  }

  template <typename Request, typename Result, typename Handler>
  void analyse(approx_status (*analysis)(approx_verifier *, const Request *, const approx_options *,
                                         int (*)(void *, const Result *), void *, approx_error *),
               const Request &request, Handler &&handle, const approx_options &options = {}) const {
    struct Context {
      Handler &handle;
      std::exception_ptr thrown;
    } context{handle, nullptr};
    const auto callback = [](void *pointer, const Result *result) {
      auto &self = *static_cast<Context *>(pointer);
      try {
        self.handle(*result);
      } catch (...) {
        self.thrown = std::current_exception();
      }
      return self.thrown ? 1 : 0;
    };
    approx_error error;
    const approx_status status = analysis(get(), &request, &options, callback, &context, &error);
    if (context.thrown)
      std::rethrow_exception(context.thrown);
    if (status != APPROX_OK)
      throw Failure(status, error.message);
  }

#define APPROX_METHOD(name, Request)                                                               \
  template <typename Handler>                                                                      \
  void name(const Request &request, Handler &&handle, const approx_options &options = {}) const {  \
    analyse(approx_##name, request, handle, options);                                              \
  }
  APPROX_METHOD(eval, approx_array)
  APPROX_METHOD(eval_batches, approx_array)
  APPROX_METHOD(segment, approx_segment_request)
  APPROX_METHOD(probability, approx_probability_request)
  APPROX_METHOD(bounds, approx_bounds_request)
  APPROX_METHOD(bounds_batches, approx_bounds_request)
  APPROX_METHOD(jacobian, approx_jacobian_request)
  APPROX_METHOD(lipschitz, approx_lipschitz_request)
  APPROX_METHOD(radius, approx_radius_request)
  APPROX_METHOD(verify, approx_verify_request)
#undef APPROX_METHOD

  approx_verifier *get() const { return verifier.get(); }

private:
  std::unique_ptr<approx_verifier, void (*)(approx_verifier *)> verifier{nullptr, approx_destroy};
};

} // namespace approx

#endif
#endif
