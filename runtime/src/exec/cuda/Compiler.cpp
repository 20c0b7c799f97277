#include "exec/cuda/Compiler.h"

#include "formats/Cache.h"

namespace approx::runtime::cuda {
namespace {

constexpr int kOldestNvrtc = 12;
constexpr int kInvalidOption = 5;

using Program = void *;

Library loadNvrtc(int driverMajor) {
  if (driverMajor < kOldestNvrtc)
    throw machineFailure("NVIDIA's driver is for CUDA ", driverMajor, ", and ", kOldestNvrtc,
                         " is the least. Update it, or use the device \"cpu\"");
  for (int major = driverMajor; major >= kOldestNvrtc; --major)
    if (Library library(concat("libnvrtc.so.", major)); library)
      return library;
  throw machineFailure(
      "there is a GPU but no NVRTC (libnvrtc.so.", driverMajor,
      ") to compile for it. Install the CUDA toolkit, or run `pip install ",
      driverMajor == kOldestNvrtc ? "nvidia-cuda-nvrtc-cu12"
                                  : concat("nvidia-cuda-nvrtc==", driverMajor, ".*"),
      "` and add the library's folder to LD_LIBRARY_PATH. Or use the device \"cpu\"");
}

void check(const Library &nvrtc, int status, std::string_view log = {}) {
  if (status != 0)
    throw machineFailure("NVRTC failed with ",
                         nvrtc.find<const char *(int)>("nvrtcGetErrorString")(status),
                         status == kInvalidOption ? ", so it does not know this GPU" : "",
                         ". The device \"cpu\" does not need it. ", log);
}

template <typename... Arguments>
void call(const Library &nvrtc, const char *name, Arguments... arguments) {
  check(nvrtc, nvrtc.find<int(Arguments...)>(name)(arguments...));
}

/// `getter` is a function that has a companion for the size.
std::string outputOf(const Library &nvrtc, Program program, const std::string &getter) {
  size_t size = 0;
  call(nvrtc, (getter + "Size").c_str(), program, &size);
  std::string output(size, '\0');
  call(nvrtc, getter.c_str(), program, output.data());
  return output;
}

} // namespace

// Bodies use intrinsics that cannot be fused, and products call fma themselves. The options only
// repeat that.
Compiler::Compiler(int driverMajor, int architecture)
    : nvrtc(loadNvrtc(driverMajor)), options{concat("--gpu-architecture=sm_", architecture),
                                             "--std=c++17",
                                             "--fmad=false",
                                             "--ftz=false",
                                             "--prec-div=true",
                                             "--prec-sqrt=true"} {}

std::string Compiler::keyOf(const std::string &source) const {
  int major = 0;
  int minor = 0;
  call(nvrtc, "nvrtcVersion", &major, &minor);
  std::string key = concat("NVRTC ", major, '.', minor);
  for (const std::string &option : options)
    key += ' ' + option;
  return concat(key, '\n', source);
}

std::optional<std::string> Compiler::recall(const std::string &source) const {
  const std::optional<Bytes> cubin = cache::recall(keyOf(source));
  return cubin ? std::optional<std::string>(cubin->view) : std::nullopt;
}

std::string Compiler::compile(const std::string &source) const {
  const char *const *const none = nullptr;
  Program program = nullptr;
  call(nvrtc, "nvrtcCreateProgram", &program, source.c_str(), "approx.cu", 0, none, none);
  const std::unique_ptr<Program, int (*)(Program *)> owner(
      &program, nvrtc.find<int(Program *)>("nvrtcDestroyProgram"));
  std::vector<const char *> words;
  words.reserve(options.size());
  for (const std::string &option : options)
    words.push_back(option.c_str());
  const int status = nvrtc.find<int(Program, int, const char *const *)>("nvrtcCompileProgram")(
      program, static_cast<int>(words.size()), words.data());
  check(nvrtc, status, outputOf(nvrtc, program, "nvrtcGetProgramLog"));
  std::string cubin = outputOf(nvrtc, program, "nvrtcGetCUBIN");
  cache::remember(keyOf(source), cubin);
  return cubin;
}

} // namespace approx::runtime::cuda
