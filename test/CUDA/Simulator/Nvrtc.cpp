// The part of NVRTC that the runtime calls. It passes the source on to the simulated driver.
#include "Simulator.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

using namespace approx::simulator;

constexpr std::array kArchitectures{75, 80, 90};

extern "C" {

const char *nvrtcGetErrorString(int /*status*/) { return "a simulated failure"; }

/// No real NVRTC has this version, so the two never share a cache file.
int nvrtcVersion(int *major, int *minor) {
  *major = 0;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
  *count = kArchitectures.size();
  return 0;
}

int nvrtcGetSupportedArchs(int *architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return 0;
}

int nvrtcCreateProgram(std::string **program, const char *source, const char * /*name*/,
                       int /*headers*/, const char *const * /*texts*/,
                       const char *const * /*names*/) {
  *program = new std::string(std::string(kImageHeader) + source);
  return 0;
}

int nvrtcDestroyProgram(std::string **program) {
  delete *program;
  return 0;
}

int nvrtcCompileProgram(std::string *program, int /*count*/, const char *const *options) {
  std::this_thread::sleep_for(std::chrono::milliseconds(setting("NVRTC_MILLISECONDS", 0)));
  if (std::string_view(options[0]).find("compute_") != std::string_view::npos)
    *program += std::string("// ") + options[0] + "\n";
  return static_cast<int>(setting("NVRTC_STATUS", 0));
}

int nvrtcGetProgramLogSize(std::string * /*program*/, size_t *size) {
  *size = 1;
  return 0;
}

int nvrtcGetProgramLog(std::string * /*program*/, char *log) {
  *log = '\0';
  return 0;
}

int nvrtcGetCUBINSize(std::string *program, size_t *size) {
  *size = program->size() + 1;
  return 0;
}

int nvrtcGetCUBIN(std::string *program, char *image) {
  std::memcpy(image, program->c_str(), program->size() + 1);
  return 0;
}

int nvrtcGetPTXSize(std::string *program, size_t *size) { return nvrtcGetCUBINSize(program, size); }
int nvrtcGetPTX(std::string *program, char *image) { return nvrtcGetCUBIN(program, image); }

} // extern "C"
