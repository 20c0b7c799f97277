// Turns a CUDA program's steps into launches. The runtime and emitted CUDA source both use it.
#ifndef APPROX_LAUNCHES_H
#define APPROX_LAUNCHES_H

#include "approx/module.h"

namespace approx_launches {

/// CUDA's limit on a grid's y and z.
constexpr int64_t kLongestAxis = 65535;

inline int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

struct Launch {
  int64_t kernel; ///< An index in the module's kernels.
  uint32_t grid[3];
  uint32_t threads;
  /// A kernel that runs no phases takes only its first member, and then `count` is 0.
  approx_cuda_phases *parameter;
};

struct Setting {
  const int64_t *counts; ///< For each argument, its value if it counts a repeat's rounds.
  /// How many slices the workspace has. Fewer than queries serve only a program that is one launch.
  int64_t slices;
  int64_t blocksWanted; ///< For a kernel that can share its work out.
  int64_t mostShares;
};

/// `start(launch)` returns false to end the walk.
template <class Start>
class Walk {
public:
  Walk(const approx_cuda_program &program, const approx_cuda_launch &launch, Setting setting,
       Start start)
      : program(program), setting(setting), start(start) {
    phases.launch = launch;
    phases.count = 0;
  }

  bool run() { return walk(program.steps, program.step_count, 0) && flush(); }

private:
  bool walk(const approx_cuda_step *steps, int64_t count, int depth) {
    for (const approx_cuda_step *step = steps; step < steps + count; step += 1 + step->length)
      if (!take(step, depth))
        return false;
    return true;
  }

  bool enter(const approx_cuda_step *holder, int depth) {
    return walk(holder + 1, holder->length, depth);
  }

  bool take(const approx_cuda_step *step, int depth) {
    switch (step->kernel) {
    case APPROX_CUDA_REPEAT:
      for (int32_t round = 0; round < setting.counts[step->count]; ++round)
        if (!beginRound(depth, round) || !enter(step, depth + 1))
          return false;
      return true;
    case APPROX_CUDA_ONCE:
      return rounds[step->count] != 0 || enter(step, depth);
    case APPROX_CUDA_ROUTINE:
      return true;
    case APPROX_CUDA_CALL:
      return enter(step - step->count, depth);
    default:
      return step->threads == 0
                 ? add({uint16_t(step->count), uint16_t(step->blocks), uint32_t(step->table / 8)})
                 : flush() && launchAlone(*step);
    }
  }

  bool beginRound(int depth, int32_t round) {
    const bool changes = rounds[depth] != round;
    rounds[depth] = round;
    return !changes || phases.count == 0 || add({uint16_t(depth), 0, uint32_t(round)});
  }

  bool add(approx_cuda_phase phase) {
    if (phases.count == 0)
      copyRounds();
    phases.list[phases.count++] = phase;
    return phases.count < APPROX_MOST_PHASES || flush();
  }

  void copyRounds() { __builtin_memcpy(phases.launch.rounds, rounds, sizeof rounds); }

  bool flush() {
    if (phases.count == 0)
      return true;
    const auto blocks = uint32_t(lesser(phases.launch.queries, setting.slices));
    const bool goesOn =
        start(Launch{program.phases_kernel, {1, 1, blocks}, APPROX_PHASE_THREADS, &phases});
    phases.count = 0;
    return goesOn;
  }

  bool launchAlone(const approx_cuda_step &step) {
    const int64_t z = divideUp(phases.launch.queries, step.queries);
    const int64_t y = step.shares != 0 ? divideUp(setting.blocksWanted, step.blocks * z) : 1;
    phases.launch.table = phases.launch.constants + step.table;
    copyRounds();
    return start(
        Launch{step.kernel,
               {uint32_t(step.blocks), uint32_t(lesser(y, setting.mostShares)), uint32_t(z)},
               uint32_t(step.threads),
               &phases});
  }

  const approx_cuda_program &program;
  const Setting setting;
  Start start;
  int32_t rounds[4] = {};
  approx_cuda_phases phases;
};

} // namespace approx_launches

#endif
