/* Counts a program's work in page faults, which do not depend on the machine's speed: only a few
 * blocks of its weights and workspace can be reached at a time. The flag is set at a chosen fault,
 * and few may follow. */
#include "../../../runtime/include/approx/module.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { INPUTS = 512, BLOCK = 1 << 16, OPEN_BLOCKS = 8, STOPS = 12 };
enum { HALF = 1 << 26, WHOLE = 2 * HALF };

extern const approx_module wide_module;

static char *memory; /* The weights, and from HALF on the workspace. */
static volatile long faults;
static volatile long last_fault;
static int32_t stop;

static void on_fault(int signal, siginfo_t *info, void *context) {
  (void)signal;
  (void)context;
  const size_t offset = (char *)info->si_addr - memory;
  if (offset >= WHOLE)
    abort();
  if (++faults % OPEN_BLOCKS == 0)
    mprotect(memory, WHOLE, PROT_NONE);
  mprotect(memory + offset / BLOCK * BLOCK, BLOCK, PROT_READ | PROT_WRITE);
  if (faults == last_fault)
    stop = 1;
}

static void stop_at_once(void *context) {
  (void)context;
  stop = 1;
}

/* A box of radius 1 around 0, with a symbol for each neuron. All else is 0, and has no rows. */
static approx_buffers buffers_for(const approx_signature *signature) {
  static double zeros[INPUTS], radius[INPUTS], results[APPROX_MOST_RESULTS][32];
  static double low = -INFINITY, high = INFINITY;
  static int64_t one = 1;
  const struct {
    const char *name;
    void *data;
  } given[] = {{"radius", radius}, {"clip_low", &low}, {"clip_high", &high},
               {"symbols", &one},  {"parts", &one},    {"hidden_parts", &one}};
  for (int i = 0; i < INPUTS; ++i)
    radius[i] = 1;
  approx_buffers buffers = {0};
  for (int i = 0; i < signature->argument_count; ++i) {
    buffers.arguments[i].data = zeros;
    for (size_t j = 0; j < sizeof given / sizeof *given; ++j)
      if (strcmp(given[j].name, signature->arguments[i].name) == 0)
        buffers.arguments[i].data = given[j].data;
  }
  for (int i = 0; i < signature->result_count; ++i)
    buffers.results[i].data = results[i];
  return buffers;
}

static int64_t run(const approx_program *program, long stop_at, void (*attend)(void *)) {
  approx_outcome outcome;
  const approx_call call = {.constants = memory,
                            .queries = 1,
                            .buffers = buffers_for(&program->signature),
                            .outcomes = &outcome,
                            .workspace = memory + HALF,
                            .workspace_size = HALF,
                            .stop = &stop,
                            .attend = attend,
                            .packed = memory + HALF}; /* Only norms, which go unused. */
  faults = stop = 0;
  last_fault = stop_at;
  mprotect(memory, WHOLE, PROT_NONE);
  program->run(&call);
  return outcome.progress;
}

static void expect(int holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "%s: stopped at fault %ld, ended at %ld\n", what, last_fault, faults);
  exit(1);
}

int main(void) {
  const approx_module *module = &wide_module;
  const approx_program *program = module->programs;
  while (strcmp(program->name, "zonotope.f32") != 0)
    ++program;
  memory = aligned_alloc(BLOCK, WHOLE);
  memcpy(memory, module->constants, module->constants_size);
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);

  expect(run(program, 0, NULL) == APPROX_FINISHED, "it did not finish");
  const long all = faults;
  for (long at = all / STOPS / 2; at < all; at += all / STOPS) {
    expect(run(program, at, NULL) == APPROX_STOPPED, "it hid the stop");
    expect(faults - at < all / 50, "it went on");
  }
  expect(run(program, 0, stop_at_once) == APPROX_STOPPED, "it did not attend");
  return 0;
}
