// One libFuzzer target for each parser, chosen by PARSER. Any input is read or refused.
#include "formats/Array.h"
#include "spec/Problem.h"

#include <cstdlib>

using namespace approx::runtime;

namespace {

[[maybe_unused]] Array npy(std::string_view bytes, Allowance &allowance) {
  return parseNpy({bytes, nullptr}, allowance);
}

[[maybe_unused]] Array table(std::string_view bytes, Allowance &allowance) {
  return parseTable(bytes, allowance);
}

[[maybe_unused]] Array list(std::string_view bytes, Allowance &) {
  return parseList(bytes).value_or(Array({0}, {}));
}

/// Goes on to the boxes that a search would begin with.
[[maybe_unused]] Array property(std::string_view bytes, Allowance &allowance) {
  Description model;
  model.inputs = {{"x", {1, 2}}};
  model.outputs = {{"y", {1, 3}}};
  const verify::Problem problem(vnnlib::parseProperty(bytes, model, allowance), 2, allowance);
  for (int32_t region = 0; region < std::ssize(problem.regions); ++region)
    if (const auto box = verify::boxAround(problem.endsOf(region)))
      if (!std::isfinite(box->width(0)) || !std::isfinite(box->width(1)))
        std::abort();
  return Array({0}, {});
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  try {
    Allowance allowance(64 * kMegabyte, 0);
    const Array array = PARSER({data, size}, allowance);
    // The sanitizer checks that the shape claims no more than the data holds.
    const size_t width = array.type == APPROX_FLOAT32 ? sizeof(float) : sizeof(double);
    const auto *first = static_cast<const char *>(array.data);
    if (const int64_t count = elementCount(array.shape); count > 0)
      static_cast<void>(*static_cast<const volatile char *>(first + count * width - 1));
  } catch (const Error &error) {
    if (error.status == APPROX_INTERNAL_ERROR)
      std::abort();
  }
  return 0;
}
