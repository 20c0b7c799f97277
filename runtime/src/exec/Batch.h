// The records of some queries to one program, in host memory.
#pragma once

#include "approx/module.h"
#include "support/Error.h"

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

namespace approx::runtime {

class Batch {
public:
  explicit Batch(const approx_program &program) : program(program) {}

  int64_t size() const { return std::ssize(outcomes); }

  std::span<approx_event> events(int64_t query) {
    const size_t count = std::clamp<int64_t>(outcomes[query].events, 0, eventCapacity);
    return {allEvents.get() + query * eventCapacity, count};
  }

  const approx_outcome &outcome(int64_t query) const { return outcomes[query]; }

  /// For a program that makes no rows, and so can only finish or be stopped: how many of the first
  /// queries have finished.
  int64_t finished() const {
    const auto other = std::ranges::find_if(outcomes, [](const approx_outcome &outcome) {
      return outcome.progress != APPROX_FINISHED;
    });
    if (other != outcomes.end() && other->progress != APPROX_STOPPED)
      throw brokenModule("needs more room for a point than it declares");
    return other - outcomes.begin();
  }

  /// The device fills in the constants, the workspace and the stop flag.
  approx_call call() {
    approx_call call{};
    call.queries = size();
    call.arguments = allArguments.data();
    call.results = allResults.data();
    call.events = allEvents.get();
    call.event_capacity = eventCapacity;
    call.outcomes = outcomes.data();
    call.extra_arguments = recordSize - program.argument_size;
    call.extra_results = resultSize - program.result_size;
    call.attend = attend;
    call.attend_context = attendContext;
    return call;
  }

  /// The same call, for only this query.
  approx_call narrowed(approx_call call, int64_t query) const {
    call.queries = 1;
    call.arguments += query * recordSize;
    call.results += query * resultSize;
    call.events += query * eventCapacity;
    call.outcomes += query;
    return call;
  }

  const approx_program &program;
  void (*attend)(void *context) = nullptr; ///< As in approx_call.
  void *attendContext = nullptr;

protected: // Programs.h has the views that read and write records.
  /// Starts a new batch, whose queries all count as stopped until a device has run them.
  void reset(int64_t queries, int64_t eventsPerQuery, int64_t extraArguments,
             int64_t extraResults) {
    recordSize = program.argument_size + extraArguments;
    allArguments.resize(queries * recordSize);
    resultSize = program.result_size + extraResults;
    allResults.resize(queries * resultSize);
    outcomes.assign(queries, {APPROX_STOPPED, 0, 0, 0});
    eventCapacity = eventsPerQuery;
    if (queries * eventCapacity > eventRoom) {
      eventRoom = queries * eventCapacity;
      // Not cleared, so room that is never used takes no memory.
      allEvents = std::make_unique_for_overwrite<approx_event[]>(eventRoom);
    }
  }

  std::span<double> arguments(int64_t query) {
    return std::span(allArguments).subspan(query * recordSize, recordSize);
  }

  std::span<const double> results(int64_t query) const {
    return std::span(allResults).subspan(query * resultSize, resultSize);
  }

private:
  std::vector<double> allArguments;
  std::vector<double> allResults;
  std::vector<approx_outcome> outcomes;
  std::unique_ptr<approx_event[]> allEvents;
  int64_t recordSize = 0;
  int64_t resultSize = 0;
  int64_t eventCapacity = 0;
  int64_t eventRoom = 0;
};

} // namespace approx::runtime
