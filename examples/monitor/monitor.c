/* A monitor inside a control loop. The network's action is taken only if it is proved to be its
 * action for every state within the sensors' tolerances. Otherwise the car does the safer thing.
 *
 *   approx-opt ../cruise/controller.onnx --emit=library --analyses=bounds -o libcontroller.a
 *   cc monitor.c -I. libcontroller.a -lm -o monitor */
#include "controller.h"

#include <stdio.h>

enum action { BRAKE, HOLD, ACCELERATE };

typedef struct decision {
  enum action action;
  int is_proved;
} decision;

static int decide(void *context, const approx_bounds_result *result) {
  decision *chosen = context;
  chosen->is_proved = result->verified;
  if (result->verified)
    chosen->action = (enum action)result->label;
  else if (result->label > BRAKE)
    chosen->action = (enum action)(result->label - 1);
  return 0;
}

int main(void) {
  approx_verifier *verifier = NULL;
  approx_error error;
  approx_status status = approx_create(&controller_module, &verifier, &error);

  /* Half a metre, and 0.2 m/s in each speed, in the network's units. */
  const double tolerance[CONTROLLER_INPUTS] = {0.5 / 100, 0.2 / 40, 0.2 / 10};
  const double tick = 0.1;
  double gap = 50, speed = 30, leader = 30, least_gap = gap;
  int ticks = 0, proved = 0;
  for (; ticks < 600 && status == APPROX_OK; ++ticks) {
    const double state[CONTROLLER_INPUTS] = {gap / 100, speed / 40, (speed - leader) / 10};
    const approx_bounds_request request = {
        .region = {.center = {.data = state, .rows = 1, .columns = CONTROLLER_INPUTS},
                   .eps = {.data = tolerance, .rows = 1, .columns = CONTROLLER_INPUTS}},
        .target = APPROX_TARGET_PREDICTED,
        .effort = {.method = APPROX_METHOD_CROWN}};
    decision chosen = {BRAKE, 0};
    /* After the first tick this allocates nothing and starts no thread. */
    status = approx_bounds(verifier, &request, NULL, decide, &chosen, &error);

    proved += chosen.is_proved;
    speed += tick * (chosen.action == BRAKE ? -4 : chosen.action == HOLD ? 0 : 1);
    leader -= ticks >= 450 && leader > 15 ? tick * 3 : 0; /* The car ahead brakes. */
    gap += tick * (leader - speed);
    least_gap = gap < least_gap ? gap : least_gap;
  }
  approx_destroy(verifier);
  if (status != APPROX_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  printf("%d of %d actions proved; the gap stayed above %d m\n", proved, ticks, (int)least_gap);
  return 0;
}
