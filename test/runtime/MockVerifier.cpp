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
  if (choice == "named") // Its files hold the words "model" and "weights".
    mock.module.description = R"({"version": "1.2.3", "arithmetic": "real", "models": ["m.onnx"],
        "sha256": ["9372c470eeadd5ecd9c3c74c2b3cb633f8e2f2fad799250a0f70d652b6b825e4"],
        "external_data": [{"name": "w",
          "sha256": "9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c"}],
        "inputs": [{"name": "speed", "shape": [1]}, {"name": "gap", "shape": [1]}],
        "outputs": [{"name": "y", "shape": [3]}], "layers": 1, "neurons": 3, "weights": 6})";
  if (choice == "foreign")
    mock.module.instruction_set = "vax";
  if (choice == "endless") // For a segment whose first input starts at 7.
    mock.behaviour.beforeRun = [](const approx_call &call, double, double) {
      const approx::mock::Fields fields{mock.programs[1].signature, call, 0};
      return fields["from"][0] != 7 || approx::mock::waitForStop(call);
    };
  mock.programs[1].work = choice == "endless" ? 1 << 20 : mock.programs[1].work;
  return mock.module;
}

} // namespace

extern "C" const approx_module approx_compiled_module = chooseModule();
