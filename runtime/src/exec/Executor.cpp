#include "exec/Executor.h"

#include "exec/Worker.h"
#include "support/Error.h"

#include <cfloat>
#include <thread>
#include <utility>

namespace approx::runtime {
namespace {

/// Results are collected on a timer, since waking a thread for each would cost as much as a query.
constexpr std::chrono::milliseconds kTick{5};

/// Of the call that this thread is a worker of.
constinit thread_local Executor *current = nullptr;

} // namespace

approx_ending limitReached(const approx_options &options,
                           std::chrono::steady_clock::time_point began) {
  if (options.cancel && __atomic_load_n(options.cancel, __ATOMIC_RELAXED) != 0)
    return APPROX_ENDING_CANCELLED;
  using Seconds = std::chrono::duration<double>;
  if (options.timeout > 0 && std::chrono::steady_clock::now() - began >= Seconds(options.timeout))
    return APPROX_ENDING_TIMEOUT;
  return APPROX_ENDING_DONE;
}

approx_options withTimeLeft(approx_options options, std::chrono::steady_clock::time_point began) {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
  if (options.timeout > 0)
    options.timeout = std::max(options.timeout - spent.count(), DBL_MIN);
  return options;
}

void Executor::run(const Job &job) {
  checkLimits();
  const bool isWatched = options.timeout > 0 || options.cancel || options.progress;
  if (job.attends && opened->workers() == 1 && (job.isBrief || !isWatched))
    return runInline(job);
  working = opened->workers();
  {
    std::vector<std::jthread> threads;
    try {
      try {
        for (int worker = 0; worker < opened->workers(); ++worker)
          threads.emplace_back([this, worker, &job] { workOn(worker, job); });
      } catch (const std::system_error &error) {
        throw machineFailure("cannot start ", opened->workers(), " threads: ", error.what(),
                             ". Ask for fewer");
      }
      watch(job);
    } catch (...) {
      fail(job);
    }
  }
  if (failure)
    std::rethrow_exception(failure);
}

void Executor::workOn(int worker, const Job &job) {
  // A thread inherits its parent's rounding mode and flush-to-zero, which error bounds exclude.
  std::fesetenv(FE_DFL_ENV);
  current = this;
  try {
    Worker self(*this, worker);
    job.work(self);
  } catch (...) {
    fail(job);
  }
  const std::scoped_lock lock(mutex);
  if (--working == 0)
    changed.notify_one();
}

void Executor::watch(const Job &job) {
  for (bool last = false; !last;) {
    {
      std::unique_lock lock(mutex);
      changed.wait_for(lock, kTick, [&] { return woken || working == 0; });
      if (failure)
        return;
      woken = false;
      last = working == 0;
    }
    nextProgress = began;
    report(job);
  }
}

void Executor::runInline(const Job &job) {
  const auto leave = [outer = std::exchange(current, this)](Executor *self) {
    current = outer; // A callback may make a call of its own.
    self->inlined = nullptr;
    std::fesetenv(&self->callersEnvironment);
  };
  std::fegetenv(&callersEnvironment);
  const std::unique_ptr<Executor, decltype(leave)> entered(this, leave);
  std::fesetenv(FE_DFL_ENV);
  inlined = &job;
  nextProgress = Clock::now() + kTick;
  Worker worker(*this, 0);
  job.work(worker);
  if (failure)
    std::rethrow_exception(failure);
  nextProgress = began;
  attend();
}

void Executor::attend() {
  // Callbacks get the caller's floating-point environment, and programs never see what they set.
  std::fesetenv(&callersEnvironment);
  report(*inlined);
  std::fegetenv(&callersEnvironment);
  std::fesetenv(FE_DFL_ENV);
}

void Executor::report(const Job &job) {
  checkLimits();
  const int64_t delivered = job.deliver();
  if (!options.progress || Clock::now() < nextProgress)
    return;
  nextProgress = Clock::now() + kTick;
  if (options.progress(options.progress_context, delivered, job.queries) != 0)
    stopWith(APPROX_ENDING_CANCELLED);
}

void Executor::checkLimits() {
  if (const approx_ending reason = limitReached(options, began))
    stopWith(reason);
  if (secondsKept > 0 && secondsLeft() <= secondsKept)
    std::atomic_ref(hurry).store(1);
  if (!isStopped())
    return;
  graceEnds = std::min(graceEnds, Clock::now() + kGrace);
  if (Clock::now() >= graceEnds)
    std::atomic_ref(overdue).store(1);
}

void Executor::stopWith(approx_ending reason) {
  int32_t running = APPROX_ENDING_DONE;
  std::atomic_ref(stop).compare_exchange_strong(running, reason);
  std::atomic_ref(hurry).store(1);
}

bool Executor::keepTime(double seconds) {
  const bool isMoreLeft = secondsLeft() > seconds;
  if (isMoreLeft)
    secondsKept = seconds;
  return isMoreLeft;
}

void Executor::fail(const Job &job) {
  {
    const std::scoped_lock lock(mutex);
    if (!failure)
      failure = std::current_exception();
  }
  job.close();
  stopWith(APPROX_ENDING_CANCELLED);
  std::atomic_ref(overdue).store(1);
}

// No exception may pass through a program, so `runInline` throws a callback's later.
void Executor::poll() {
  if (!isInline() || failure)
    return;
  try {
    if (options.progress && Clock::now() >= nextProgress)
      attend();
    else
      checkLimits();
  } catch (...) {
    std::fesetenv(FE_DFL_ENV);
    fail(*inlined);
  }
}

bool isOverdue() {
  if (!current)
    return false;
  current->poll();
  return std::atomic_ref(current->overdue).load() != 0;
}

void Executor::run(int worker, Batch &batch, Until until) {
  poll();
  int32_t &flag = until == Until::Hurry ? hurry : until == Until::Stop ? stop : overdue;
  if (batch.size() == 0 || (until != Until::Overdue && std::atomic_ref(flag).load() != 0))
    return;
  if (isInline()) {
    batch.attend = [](void *self) { static_cast<Executor *>(self)->poll(); };
    batch.attendContext = this;
  }
  opened->run(worker, batch, &flag);
  for (int64_t query = 0; query < batch.size(); ++query) {
    const int64_t progress = batch.outcome(query).progress;
    if (progress < APPROX_FINISHED || progress > APPROX_STOPPED ||
        (progress == APPROX_STOPPED && !isStopped() && std::atomic_ref(flag).load() == 0))
      throw brokenModule("left a query with no outcome");
  }
}

void Executor::wake() {
  const std::scoped_lock lock(mutex);
  woken = true;
  changed.notify_one();
}

} // namespace approx::runtime
