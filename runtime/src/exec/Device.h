// The only way from an analysis to a program.
#pragma once

#include "exec/Programs.h"

namespace approx::runtime {

/// What an analysis is about to ask of a device.
struct Needs {
  std::vector<const approx_program *> programs{}; ///< The one that does most of the work is first.
  bool makesRows = false;                         ///< Whether its workspace depends on the query.
  int64_t bytesPerQuery = 0;                      ///< The analysis's own, for a query in progress.
  int64_t mostWorkers = 1;                        ///< More would have nothing to do.
  int64_t extraArguments = 0;                     ///< The most that a query passes to any program.
  double work = 0;                                ///< A guess at the whole job's multiply-adds.
  /// Whether it back-substitutes from hidden layers, which threads can share.
  bool hasParts = false;

  /// Does nothing if there is no program. `forms` is the most that a query passes to it.
  void add(const Program &program, int64_t forms = 0) {
    if (program && std::ranges::find(programs, program.code) == programs.end())
      programs.push_back(program.code);
    extraArguments = std::max(extraArguments, program.argumentsFor(forms));
  }
};

/// Serves one call of the C API. Each worker is used by one thread, and workers run at once.
class Device {
public:
  virtual ~Device() = default;

  virtual const char *name() const = 0;
  bool isCpu() const { return std::string_view(name()) == "cpu"; }
  virtual int workers() const = 0;

  /// About how many queries must be in progress for none of it to be idle.
  virtual int width() const { return workers(); }

  /// Into how many parts back-substitution must be cut to keep a worker's threads busy.
  virtual int64_t leastParts() const { return 1; }

  /// How many queries a worker likes to be given together.
  virtual int64_t batchSize() const = 0;

  /// Returns when each query has its outcome. A non-zero `*stop` makes that soon.
  virtual void run(int worker, Batch &batch, const int32_t *stop) = 0;

  /// The bytes that one query may use on this worker.
  virtual int64_t workspaceSize(int worker) const = 0;

  /// False if the memory limit allows no more.
  virtual bool growWorkspace(int worker) = 0;

  /// Readies a worker for a program that is seldom wanted, and so was not among the needs. False if
  /// the memory limit does not allow it.
  virtual bool admit(int worker, const approx_program &program) = 0;

  /// Sets aside more host memory for a worker's records. False if the limit does not allow it.
  virtual bool reserve(int worker, int64_t bytes) = 0;
};

/// Throws if there is no such device, or if nothing fits in the memory limit.
std::unique_ptr<Device> openDevice(approx_verifier &verifier, const approx_options &options,
                                   const Needs &needs);

std::unique_ptr<Device> openCpu(approx_verifier &verifier, const approx_options &options,
                                const Needs &needs);

std::unique_ptr<Device> openCuda(approx_verifier &verifier, const approx_options &options,
                                 const Needs &needs);

} // namespace approx::runtime
