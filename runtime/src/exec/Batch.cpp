#include "exec/Batch.h"

#include "support/Error.h"

namespace approx::runtime {
namespace {

std::vector<Field> known(std::span<const approx_field> declared, bool areResults) {
  std::vector<Field> fields;
  for (const approx_field &field : declared) {
    const auto *name = std::ranges::find(kFieldNames, field.name);
    if (name == kFieldNames.end() ||
        isResult(fields.emplace_back(Field(name - kFieldNames.begin()))) != areResults)
      throw brokenModule(
          concat("has a field \"", field.name, "\" that this runtime does not know"));
  }
  return fields;
}

} // namespace

Batch::Batch(const approx_program &program)
    : program(program), arguments{known(argumentsOf(program), false), {}},
      results{known(resultsOf(program), true), {}} {}

void Batch::layOut(Records &records, std::span<const approx_field> declared, int64_t queries) {
  records.size = 0;
  for (size_t i = 0; i < declared.size(); ++i) {
    Place &place = placeOf(records.fields[i]);
    if (place.bound && std::ssize(place.bound->numbers) != declared[i].size)
      throw brokenModule(concat("gives \"", declared[i].name, "\" two sizes"));
    place.offset = records.size;
    place.count = place.bound || loans.contains(records.fields[i])
                      ? 0
                      : declared[i].size * (declared[i].has_rows ? place.rows : 1);
    records.size += static_cast<int64_t>(place.count);
  }
  records.numbers.resize(queries * records.size);
}

void Batch::reset(int64_t queries, int64_t eventsPerQuery) {
  layOut(arguments, argumentsOf(program), queries);
  layOut(results, resultsOf(program), queries);
  outcomes.assign(queries, {APPROX_STOPPED, 0, 0, 0});
  eventCapacity = eventsPerQuery;
  if (queries * eventCapacity > eventRoom) {
    eventRoom = queries * eventCapacity;
    // Not cleared, so room that is never used takes no memory.
    allEvents = std::make_unique_for_overwrite<approx_event[]>(eventRoom);
  }
}

int64_t Batch::finished() const {
  const auto other = std::ranges::find_if(
      outcomes, [](const approx_outcome &outcome) { return outcome.progress != APPROX_FINISHED; });
  if (other != outcomes.end() && other->progress != APPROX_STOPPED)
    throw brokenModule("needs more room for a point than it declares");
  return other - outcomes.begin();
}

approx_buffers Batch::buffersAt(double *firstArguments, double *firstResults,
                                const std::function<void *(Buffer &)> &locate) const {
  const auto fill = [&](approx_buffer *buffer, const Records &records, double *first) {
    for (const Field field : records.fields) {
      const Place &place = places[static_cast<size_t>(field)];
      *buffer++ = place.bound ? approx_buffer{locate(*place.bound), 0, 1}
                              : approx_buffer{first + place.offset, records.size, place.rows};
    }
  };
  approx_buffers buffers{};
  fill(buffers.arguments, arguments, firstArguments);
  fill(buffers.results, results, firstResults);
  return buffers;
}

approx_call Batch::call(int64_t first) {
  approx_call call{};
  call.queries = size() - first;
  call.buffers = buffersAt(arguments.numbers.data() + first * arguments.size,
                           results.numbers.data() + first * results.size,
                           [](Buffer &buffer) { return buffer.numbers.data(); });
  call.events = allEvents.get() + first * eventCapacity;
  call.event_capacity = eventCapacity;
  call.outcomes = outcomes.data() + first;
  call.attend = attend;
  call.attend_context = attendContext;
  return call;
}

} // namespace approx::runtime
