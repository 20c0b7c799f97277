// Serves one call: opens the device, runs a thread for each worker, and stops them at a limit,
// while the calling thread watches the clock and makes callbacks. Starting a thread takes longer
// than a small query, so a lone worker may use the calling thread.
#pragma once

#include "exec/Device.h"
#include "support/Overdue.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace approx::runtime {

/// How long after a stop the best is still made of it. A call should return within a second.
constexpr std::chrono::milliseconds kGrace{300};

/// Whether `cancel` is set or the timeout has passed. APPROX_ENDING_DONE if neither.
approx_ending limitReached(const approx_options &options,
                           std::chrono::steady_clock::time_point began);

/// The same options, for work that follows what `began` has already taken of their timeout.
approx_options withTimeLeft(approx_options options, std::chrono::steady_clock::time_point began);

/// When a run is stopped.
enum class Until : uint8_t {
  Hurry, ///< At a stop, or once only the time is left that `keepTime` asked for.
  Stop,
  Overdue ///< A moment after a stop, for the quick work that makes the best of it.
};

class Worker;

class Executor {
public:
  struct Job {
    int64_t queries;
    std::function<void(Worker &)> work; ///< On each worker's thread, once.
    std::function<int64_t()> deliver;   ///< On this thread, often. Returns the total delivered.
    std::function<void()> close;        ///< After a failure, makes every `work` return.
    /// Whether `work` calls `attend` whenever it has results, and so may run on this thread.
    bool attends = false;
    /// Whether it is likely to be so short that a thread to watch the limits would not pay.
    bool isBrief = false;
  };

  /// Throws if the device cannot be opened.
  Executor(approx_verifier &verifier, const approx_options &options, const Needs &needs)
      : verifier(verifier), options(options), opened(openDevice(verifier, options, needs)) {}

  /// Returns when all work has, and throws the first failure.
  void run(const Job &job);

  /// Runs a batch, unless its time has passed. Then its queries stay APPROX_STOPPED.
  void run(int worker, Batch &batch, Until until);

  /// Of the timeout, which there must be.
  double secondsLeft() const { return withTimeLeft(options, began).timeout; }

  /// Keeps the last seconds of the timeout for other work. False if no more than that is left.
  bool keepTime(double seconds);

  /// APPROX_ENDING_DONE until a timeout or cancellation stops the call.
  approx_ending status() const { return static_cast<approx_ending>(std::atomic_ref(stop).load()); }
  bool isStopped() const { return status() != APPROX_ENDING_DONE; }

  /// Stops the call from within, once its answer is known.
  void cancel() { stopWith(APPROX_ENDING_CANCELLED); }

  /// Asks for a delivery now, because results take up all their room.
  void wake();

  /// Whether the worker runs on the calling thread. If so, nothing is delivered but by `attend`.
  bool isInline() const { return inlined != nullptr; }
  void attend();

  Device &device() const { return *opened; }

  const approx_verifier &verifier;

private:
  using Clock = std::chrono::steady_clock;

  friend bool isOverdue();

  void workOn(int worker, const Job &job);
  void watch(const Job &job);
  void runInline(const Job &job);
  void report(const Job &job);

  /// On the calling thread, does what `watch` would have done by now.
  void poll();
  void checkLimits();
  void stopWith(approx_ending reason);
  void fail(const Job &job);

  const approx_options &options;
  Clock::time_point began = Clock::now();
  const std::unique_ptr<Device> opened;
  const Job *inlined = nullptr;
  std::fenv_t callersEnvironment{};
  Clock::time_point nextProgress = began;
  Clock::time_point graceEnds = Clock::time_point::max();
  /// An approx_ending. Programs poll it or the next two, so they have a cache line to themselves.
  alignas(64) mutable int32_t stop = APPROX_ENDING_DONE;
  int32_t overdue = 0;
  int32_t hurry = 0;
  alignas(64) std::mutex mutex;
  std::condition_variable changed;
  int working = 0;
  bool woken = false;
  std::exception_ptr failure;
  std::atomic<double> secondsKept = 0;
};

} // namespace approx::runtime
