// Times one call of the C API, and prints its seconds. run.py gives the arguments.
#include "approx/cxx.h"
#include "formats/Array.h"

#include <chrono>
#include <cstdio>
#include <dlfcn.h>
#include <span>

using namespace approx;

namespace {

using Method = std::pair<std::string_view, int32_t>;

constexpr Method kRegionMethods[] = {{"auto", APPROX_METHOD_AUTO},
                                     {"ibp", APPROX_METHOD_IBP},
                                     {"zonotope", APPROX_METHOD_ZONOTOPE},
                                     {"forward", APPROX_METHOD_FORWARD},
                                     {"fast-lin", APPROX_METHOD_FAST_LIN},
                                     {"crown", APPROX_METHOD_CROWN},
                                     {"alpha-crown", APPROX_METHOD_ALPHA_CROWN},
                                     {"fast-lip", APPROX_METHOD_FAST_LIP},
                                     {"recurjac", APPROX_METHOD_RECURJAC},
                                     {"recurjac-f0", APPROX_METHOD_RECURJAC_F0},
                                     {"recurjac-f1", APPROX_METHOD_RECURJAC_F1},
                                     {"linear", APPROX_METHOD_LINEAR}};

constexpr Method kSegmentMethods[] = {{"exact", APPROX_SEGMENT_EXACT},
                                      {"approxline", APPROX_SEGMENT_APPROXLINE},
                                      {"box", APPROX_SEGMENT_BOX},
                                      {"zonotope", APPROX_SEGMENT_ZONOTOPE},
                                      {"sampling", APPROX_SEGMENT_SAMPLING}};

struct Job {
  std::string command;
  std::string method;
  std::string file;
  double size; ///< A region's eps, or the width for a segment.

  int32_t methodAmong(std::span<const Method> methods) const {
    for (const auto &[name, number] : methods)
      if (name == method)
        return number;
    throw std::runtime_error("no method is called " + method);
  }
};

constexpr auto kIgnore = [](const auto &) {};

void analyseSegments(const Verifier &verifier, const Job &job, approx_array ends) {
  const double zero = 0;
  approx_segment_request request{};
  request.from = {ends.data, ends.type, ends.rows, ends.columns / 2, ends.columns};
  request.to = request.from;
  request.to.data = static_cast<const float *>(ends.data) + request.from.columns;
  request.threshold = rows(&zero, 1, 1);
  request.width = job.size;
  request.method = job.methodAmong(kSegmentMethods);
  verifier.segment(request, kIgnore);
}

template <typename Request>
Request around(const Job &job, approx_array centers) {
  Request request{};
  request.region.center = centers;
  request.region.eps = rows(&job.size, 1, 1);
  if constexpr (requires { request.effort; })
    request.effort.method = job.methodAmong(kRegionMethods);
  else
    request.method = job.methodAmong(kRegionMethods);
  return request;
}

void analyse(const Verifier &verifier, const Job &job, approx_array queries) {
  if (job.command == "eval") {
    verifier.eval(queries, kIgnore);
  } else if (job.command == "segment") {
    analyseSegments(verifier, job, queries);
  } else if (job.command == "bounds") {
    verifier.bounds(around<approx_bounds_request>(job, queries), kIgnore);
  } else if (job.command == "jacobian") {
    verifier.jacobian(around<approx_jacobian_request>(job, queries), kIgnore);
  } else if (job.command == "lipschitz") {
    verifier.lipschitz(around<approx_lipschitz_request>(job, queries), kIgnore);
  } else if (job.command == "radius") {
    approx_radius_request request{};
    request.center = queries;
    request.effort.method = job.methodAmong(kRegionMethods);
    verifier.radius(request, kIgnore);
  } else {
    approx_verify_request request{};
    request.path = job.file.c_str();
    verifier.verify(request, kIgnore);
  }
}

const approx_module &load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  const void *module = library ? dlsym(library, "approx_compiled_module") : nullptr;
  if (!module)
    throw std::runtime_error(dlerror());
  return *static_cast<const approx_module *>(module);
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 6)
    throw std::runtime_error("usage: benchmark-calls MODULE COMMAND METHOD FILE SIZE");
  const Verifier verifier(load(argv[1]));
  const Job job{argv[2], argv[3], argv[4], std::stod(argv[5])};
  runtime::Array array;
  approx_array queries{};
  if (job.command != "verify") {
    array = runtime::readArray(job.file, {}, {std::numeric_limits<int64_t>::max(), 0});
    queries = runtime::asRows(array, {{array.shape.begin() + 1, array.shape.end()}});
  }
  const auto began = std::chrono::steady_clock::now();
  analyse(verifier, job, queries);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  std::printf("%.9f\n", taken.count());
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
