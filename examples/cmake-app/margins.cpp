// How wrong may the sensors be before a cruise controller changes its mind?
#include "controller.h"

#include <cstdio>

int main() try {
  const char *const actions[] = {"brake", "hold", "accelerate"};
  const float states[][CONTROLLER_INPUTS] = {{0.2F, 0.5F, 0}, {0.35F, 0.5F, 0}, {0.8F, 0.5F, 0}};

  const approx::Verifier verifier(controller_module);
  approx_radius_request request{};
  request.center = approx::rows(states[0], std::size(states), CONTROLLER_INPUTS);
  verifier.radius(request, [&](const approx_radius_result &result) {
    std::printf("gap %.0f m: %s, proved within %.4f, refuted at %.4f\n",
                100 * states[result.common.query][0], actions[result.label], result.lower,
                result.upper);
  });
} catch (const approx::Failure &failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
