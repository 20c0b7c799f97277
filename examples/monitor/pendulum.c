/* A monitor for a board with no operating system. It allows the network's torque only if that is
 * within the motor's limit for every state within the sensors' tolerances.
 *
 *   approx-opt pendulum.onnx --emit=library --freestanding --target=thumbv7em-none-eabihf */
#include "pendulum.h"

static char workspace[PENDULUM_WORKSPACE_SIZE];

int is_allowed(double angle, double rate) {
  const double limit = 1.5;
  const double state[PENDULUM_INPUTS] = {angle, rate};
  const double tolerance[PENDULUM_INPUTS] = {0.01, 0.05};
  const approx_query query = {.center = state, .eps = tolerance};
  double least, most;
  return pendulum_bounds(&query, &least, &most, PENDULUM_OUTPUTS, workspace, sizeof workspace) ==
             APPROX_BOUNDED &&
         -limit <= least && most <= limit;
}

/* The same library also links into an ordinary program. */
#if __STDC_HOSTED__
#include <stdio.h>

int main(void) {
  for (int tenths = 0; tenths <= 9; tenths += 3)
    printf("0.%d rad: %s\n", tenths, is_allowed(tenths / 10.0, 0.2) ? "allowed" : "refused");
  return 0;
}
#endif
