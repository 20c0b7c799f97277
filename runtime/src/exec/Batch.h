// Some queries to one program: binds memory to each field of its signature.
#pragma once

#include "approx/core.h"
#include "exec/Fields.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <vector>

namespace approx::runtime {

/// Numbers that stay on a device, so that one program's result can be another's argument. All of a
/// batch's queries share them. They serve one call of the C API.
struct Buffer {
  std::vector<double> numbers; ///< What it holds at first. A CPU works on these themselves.
  std::shared_ptr<void> onCard{};
};

class Batch {
public:
  /// Throws if the program has a field that the runtime does not know.
  explicit Batch(const approx_program &program);

  int64_t size() const { return std::ssize(outcomes); }

  // These three take effect at the next `reset`, and do nothing if the program lacks the field.
  /// A field with rows has none at first.
  void setRows(Field field, int64_t rows) { placeOf(field).rows = rows; }
  /// Gives the field this buffer, as its one row. Null undoes that.
  void bind(Field field, Buffer *buffer) { placeOf(field).bound = buffer; }

  /// Has a card read a real argument from the caller's own array, whose rows must lie side by side.
  /// One row serves every query, and one column every number. An empty array undoes that.
  void lend(Field field, const approx_array &array) {
    if (array.data)
      loans[field] = array;
    else
      loans.erase(field);
  }

  approx_array loanOf(Field field) const {
    return loans.contains(field) ? loans.at(field) : approx_array{};
  }

  /// Starts a new batch, whose queries all count as stopped until a device has run them.
  void reset(int64_t queries, int64_t eventsPerQuery = 0);

  /// It is empty if the program lacks the field, or if that is bound or lent.
  std::span<double> numbers(int64_t query, Field field) {
    const Place &place = places[static_cast<size_t>(field)];
    Records &records = isResult(field) ? results : arguments;
    return {records.numbers.data() + query * records.size + place.offset, place.count};
  }

  std::span<approx_event> events(int64_t query) {
    const size_t count = std::clamp<int64_t>(outcomes[query].events, 0, eventCapacity);
    return {allEvents.get() + query * eventCapacity, count};
  }

  const approx_outcome &outcome(int64_t query) const { return outcomes[query]; }

  /// For a program that makes no rows, and so can only finish or be stopped: how many of the first
  /// queries have finished.
  int64_t finished() const;

  /// The call for the queries from `first` on, in host memory. The device fills in the constants,
  /// the workspace and the stop flag.
  approx_call call(int64_t first = 0);

  /// For records that begin at these addresses, and buffers that are where `locate` says.
  approx_buffers buffersAt(double *firstArguments, double *firstResults,
                           const std::function<void *(Buffer &)> &locate) const;

  /// The fields that are not bound, one query after another.
  struct Records {
    std::vector<Field> fields; ///< In the signature's order.
    std::vector<double> numbers;
    int64_t size = 0; ///< Of one query's.
  };

  const approx_program &program;
  Records arguments;
  Records results;
  void (*attend)(void *context) = nullptr; ///< As in approx_call.
  void *attendContext = nullptr;

private:
  struct Place {
    int64_t offset = 0; ///< In a record.
    size_t count = 0;
    int64_t rows = 0;
    Buffer *bound = nullptr;
  };

  Place &placeOf(Field field) { return places[static_cast<size_t>(field)]; }
  void layOut(Records &records, std::span<const approx_field> declared, int64_t queries);

  std::array<Place, kFieldNames.size()> places;
  std::map<Field, approx_array> loans;
  std::vector<approx_outcome> outcomes;
  std::unique_ptr<approx_event[]> allEvents;
  int64_t eventCapacity = 0;
  int64_t eventRoom = 0;
};

} // namespace approx::runtime
