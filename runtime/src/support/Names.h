// What the command line, Python and results call the values of the C API's enums, in their order.
#pragma once

#include <array>

namespace approx::runtime {

constexpr std::array kDeviceNames{"auto", "cpu", "cuda"};
constexpr std::array kEndingNames{"done", "stalled", "timeout", "interrupted", "memory"};
constexpr std::array kMethodNames{
    "auto",     "ibp",      "zonotope",    "forward",     "fast-lin", "crown",    "alpha-crown",
    "fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear",   "crown-ibp"};
/// APPROX_METHOD_COMPLETE has no program of its own, and is not among those.
constexpr const char *kCompleteName = "complete";
constexpr std::array kPrecisionNames{"auto", "f32", "f64"};
/// APPROX_RIVAL_GIVEN is a number, and has no name.
constexpr std::array kRivalNames{"all", "runner-up", "least-likely", "random"};
constexpr std::array kSegmentMethodNames{"auto", "exact",    "approxline",
                                         "box",  "zonotope", "sampling"};
constexpr std::array kVerdictNames{"unknown", "sat", "unsat", "timeout"};

} // namespace approx::runtime
