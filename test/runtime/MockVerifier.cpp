// The mock module as the command line sees it. The variable MOCK picks how it behaves.
#include "MockModule.h"

#include <cstdlib>
#include <string_view>

namespace {

approx_module chooseModule() noexcept {
  static approx::mock::Module mock;
  const char *variable = std::getenv("MOCK");
  const std::string_view choice = variable ? variable : "";
  if (choice == "hungry")
    mock.behaviour.bytesPerLength = 100e6;
  if (choice == "foreign")
    mock.module.instruction_set = "vax";
  if (choice == "endless") // For a segment whose first input starts at 7.
    mock.behaviour.beforeRun = [](const approx_call &call, double, double) {
      return call.arguments[0] != 7 || approx::mock::waitForStop(call);
    };
  mock.programs[1].work = choice == "endless" ? 1 << 20 : mock.programs[1].work;
  return mock.module;
}

} // namespace

extern "C" const approx_module approx_compiled_module = chooseModule();
