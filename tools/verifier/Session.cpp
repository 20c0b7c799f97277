#include "Session.h"

#include "Printing.h"
#include "support/Memory.h"

#include <csignal>
#include <cstdio>
#include <ctime>
#include <limits>
#include <unistd.h>
#include <utility>

namespace approx::verifier {
namespace {

volatile int32_t interrupted = 0;

/// The first signal asks for the answers so far. A later one ends the process, but not one that
/// comes at once: `timeout` and some shells send each signal twice.
void onInterrupt(int signal) {
  static std::time_t first;
  const std::time_t now = std::time(nullptr);
  if (__atomic_exchange_n(&interrupted, 1, __ATOMIC_RELAXED) == 0) {
    first = now;
  } else if (first != 0 && now > first + 1) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void catchInterrupts() {
  for (const int signal : {SIGINT, SIGTERM})
    if (std::signal(signal, onInterrupt) == SIG_IGN)
      std::signal(signal, SIG_IGN); // A background job is meant to outlive Ctrl-C.
}

/// The C API begins a message with the field at fault, which an option of that name filled.
std::string citingOption(const Arguments &arguments, const std::string &message) {
  const size_t colon = message.find(':');
  std::string option = "--" + message.substr(0, colon);
  std::ranges::replace(option, '_', '-');
  return arguments.has(option) ? arguments.cite(option) + message.substr(colon) : message;
}

} // namespace

std::vector<Option> Session::commonOptions() {
  return {{"--json", "", "Print JSON Lines: one object for each query"},
          {"--device", "auto|cpu|cuda", "Where to run. Default: auto, which is the CPU"},
          {"--threads", "N", "Default: one for each processor"},
          {"--memory", "SIZE",
           "Keep the whole process within this, such as 64M. Default: half of what is available"},
          {"--timeout", "SECONDS", "Then stop, and print the answers so far"},
          {"--shard", "I/N", "Answer only the I-th of N runs of the queries, counted from 0"},
          {"--names", "FILE", "The outputs' names, one on each line"}};
}

Session::Session(const approx_module &module, const Arguments &arguments, Writer &out)
    : module(module), arguments(arguments), out(out), json(arguments.has("--json")) {
  limits.device = arguments.choice("--device", kDeviceNames);
  limits.threads = static_cast<int32_t>(arguments.wholeNumber("--threads", 1, 4096).value_or(0));
  limits.memory = arguments.bytes("--memory").value_or(0);
  limits.timeout = arguments.number("--timeout", 0, 1e9).value_or(0);
  std::tie(limits.shard, limits.shards) = arguments.part("--shard");

  approx_verifier *made = nullptr;
  approx_error error;
  if (const approx_status status = approx_create(&module, &made, &error))
    throw Error(status, error.message);
  verifier.reset(made);
  description = parseDescription(module.description);
}

void Session::noteArithmetic(bool isMarginThin) {
  if (description.isDeployed())
    out.write("The proofs cover any engine that computes each node in its declared type.\n");
  else if (isMarginThin)
    out.write("A proof here has a margin so thin that an engine's rounding could undo it. To cover "
              "that, compile with --arithmetic=deployed.\n");
}

double Session::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

ExitStatus Session::requirementStatus(int64_t unmet, int64_t queries, std::string_view reason) {
  if (unmet == 0 || !arguments.has("--require"))
    return kRan;
  out.flush();
  const std::string all = counted(queries, "query", "queries");
  const std::string line =
      concat("--require: not proved for ", unmet, " of ", all, reason.empty() ? "" : ". ", reason);
  std::fprintf(stderr, "%s\n", line.c_str());
  return kNotProved;
}

Allowance Session::allowance() const {
  if (limits.memory > 0)
    return Allowance::beforeAnalysis(limits.memory, heldMemory(module.constants_size));
  return {usableMemory(), 0};
}

approx_options Session::beginAnalysis() {
  catchInterrupts();
  approx_options options = limits;
  if (options.memory > 0)
    options.memory_held = heldMemory(module.constants_size);
  if (arguments.has("--timeout")) // Reading the arrays took some of it, and 0 would mean no limit.
    options.timeout = std::max(limits.timeout - seconds(), std::numeric_limits<double>::min());
  options.cancel = &interrupted;
  options.progress_context = this;
  options.progress = [](void *context, int64_t delivered, int64_t queries) {
    auto &session = *static_cast<Session *>(context);
    return session.attempt([&] { session.tick(delivered, queries); });
  };
  options.search_progress = [](void *context, const approx_search_progress *progress) {
    static_cast<Session *>(context)->search = *progress;
  };
  return options;
}

void Session::endAnalysis(approx_status status, const approx_error &error) {
  hideProgress();
  if (failure)
    std::rethrow_exception(failure);
  if (status != APPROX_OK)
    throw Error(status, citingOption(arguments, error.message));
  if (!hasResults && limits.shards > 1)
    throw badInput(arguments.cite("--shard"), ": has no queries. Use no more shards than queries");
}

int Session::attempt(const std::function<void()> &action) {
  try {
    if (!failure)
      action();
  } catch (...) {
    failure = std::current_exception();
  }
  return failure != nullptr;
}

void Session::tick(int64_t delivered, int64_t queries) {
  const double now = seconds();
  if (!out.isFlushed() && now >= nextFlush) {
    out.flush();
    nextFlush = now + 0.025;
  }
  if (now < nextProgress || !out.isFlushed())
    return;
  nextProgress = now + 0.1;
  if (isatty(STDERR_FILENO) == 0)
    return;
  const std::string time = concat(static_cast<int64_t>(now), " s");
  const std::string text = !search ? concat(delivered, " of ", counted(queries, "query", "queries"),
                                            " done in ", time, ". Ctrl-C gives the answers so far.")
                           : queries == 1 ? concat(time, ": ", describeSearch(*search))
                                          : concat(delivered, '/', queries, " done in ", time, ": ",
                                                   describeSearch(*search));
  constexpr size_t kMostColumns = 79; // A line that has wrapped cannot be written over.
  const std::string line = concat('\r', text.substr(0, kMostColumns), "\x1b[K");
  std::fputs(line.c_str(), stderr);
  progressIsShown = true;
}

void Session::hideProgress() {
  if (std::exchange(progressIsShown, false))
    std::fputs("\r\x1b[K", stderr);
}

} // namespace approx::verifier
