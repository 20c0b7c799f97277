// Runs many small steps in one launch. A block has a query to itself, and plays each step's blocks
// in turn, so a barrier does what the end of a launch would.

// These two mirror approx_cuda_phase and approx_cuda_phases.
struct Phase {
  unsigned short function, blocks;
  u32 table;
};

struct Phases {
  Launch launch;
  i64 count;
  Phase list[kMostPhases];
};

static_assert(sizeof(Phases) == kPhasesBytes);

/// `play(function, runs, launch, step, query, block)` runs one block of a phase.
template <class Play>
DEVICE void runPhases(const Phases &phases, Play play) {
  ROLLED_FOR (i64 index = blockIdx.z; index < phases.launch.queries; index += gridDim.z) {
    const Query query(phases.launch, index, blockIdx.z);
    Step step = phases.launch.step;
    ROLLED_FOR (int at = 0; at < phases.count; ++at) {
      const Phase phase = phases.list[at];
      step.table = phases.launch.constant<i64>(8 * i64(phase.table));
#pragma unroll
      for (int depth = 0; depth < 4; ++depth)
        if (phase.blocks == 0 && phase.function == depth)
          step.rounds[depth] = int(phase.table);
      ROLLED_FOR (int x = 0; x < phase.blocks; ++x) {
        // Only thread 0 fails a query, so it alone need not wait to know.
        const bool runs = __syncthreads_or(threadIdx.x == 0 && query.runs());
        play(phase.function, runs, phases.launch, step, query, Block{x, 0, 1});
      }
    }
  }
}
