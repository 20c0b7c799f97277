#include "exec/cuda/Compiler.h"

#include "formats/Cache.h"

namespace approx::runtime::cuda {
namespace {

constexpr int kOldestNvrtc = 12;
constexpr int kOldestForNvrtc13 = 75;

using Program = void *;

void check(const Library &nvrtc, int status, std::string_view log = {}) {
  if (status != 0)
    throw machineFailure("NVRTC failed with ",
                         nvrtc.find<const char *(int)>("nvrtcGetErrorString")(status),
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

/// The newest that it knows, up to the card's. 0 if the card is too old for it.
int architectureFor(const Library &nvrtc, int card) {
  int count = 0;
  call(nvrtc, "nvrtcGetNumSupportedArchs", &count);
  std::vector<int> known(count);
  call(nvrtc, "nvrtcGetSupportedArchs", known.data());
  int newest = 0;
  for (const int architecture : known)
    newest = architecture <= card ? std::max(newest, architecture) : newest;
  return newest;
}

Library loadNvrtc(int driverMajor, int card) {
  if (driverMajor < kOldestNvrtc)
    throw machineFailure("NVIDIA's driver is for CUDA ", driverMajor, ", and ", kOldestNvrtc,
                         " is the least. Update it, or use the device \"cpu\"");
  std::optional<Library> best;
  for (int major = driverMajor; major >= kOldestNvrtc; --major)
    if (Library library(concat("libnvrtc.so.", major));
        library && architectureFor(library, card) > (best ? architectureFor(*best, card) : 0))
      best = library;
  if (best)
    return *best;
  const int wanted = card < kOldestForNvrtc13 ? kOldestNvrtc : driverMajor;
  throw machineFailure(
      "there is a GPU but no NVRTC (libnvrtc.so.", wanted, ") to compile for its sm_", card,
      ". Install the CUDA toolkit, or run `pip install ",
      wanted == kOldestNvrtc ? "nvidia-cuda-nvrtc-cu12"
                             : concat("nvidia-cuda-nvrtc==", wanted, ".*"),
      "` and add the library's folder to LD_LIBRARY_PATH. Or use the device \"cpu\"");
}

} // namespace

// Bodies use intrinsics that cannot be fused, and products call fma themselves. The options only
// repeat that.
Compiler::Compiler(int driverMajor, int card)
    : nvrtc(loadNvrtc(driverMajor, card)), knowsCard(architectureFor(nvrtc, card) == card),
      options{concat("--gpu-architecture=", knowsCard ? "sm_" : "compute_",
                     architectureFor(nvrtc, card)),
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
  const std::optional<Bytes> image = cache::recall(keyOf(source));
  return image ? std::optional<std::string>(image->view) : std::nullopt;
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
  std::string image = outputOf(nvrtc, program, knowsCard ? "nvrtcGetCUBIN" : "nvrtcGetPTX");
  cache::remember(keyOf(source), image);
  return image;
}

} // namespace approx::runtime::cuda
