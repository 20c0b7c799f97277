#include "exec/cuda/Flight.h"

#include "support/Rows.h"

#include <cstring>
#include <utility>

namespace approx::runtime::cuda {
namespace {

using approx_launches::divideUp;
using approx_launches::kLongestAxis;

/// A kernel that can share its work out gets about this many blocks for each multiprocessor.
constexpr int64_t kBlocksWanted = 16;
constexpr int64_t kAlignment = 64;
constexpr int64_t kNumber = sizeof(double);
constexpr int64_t kOutcome = sizeof(approx_outcome);
constexpr int64_t kEvent = sizeof(approx_event);

/// An address of the card as a call passes it. The host never follows it.
double *asPointer(Address address) { return std::bit_cast<double *>(address); }

int64_t rowBytes(const approx_array &array) {
  return array.columns * (array.type == APPROX_FLOAT32 ? kNumber / 2 : kNumber);
}

/// Puts the buffer on the card, where it then stays.
void *locate(const Card &card, Buffer &buffer) {
  static std::mutex mutex; // Several lanes may read one buffer.
  const std::scoped_lock lock(mutex);
  if (!buffer.onCard) {
    const int64_t bytes = std::ssize(buffer.numbers) * kNumber;
    const auto memory = std::make_shared<Memory>(card.allocate(bytes));
    if (memory->size == 0)
      throw machineFailure(
          "the GPU has too little free memory. Free some, or use the device \"cpu\"");
    card.driver.upload(memory->address, buffer.numbers.data(), bytes);
    buffer.onCard = {memory, asPointer(memory->address)};
  }
  return buffer.onCard.get();
}

} // namespace

Flight::Flight(const Card &card, Lane &lane, Batch &batch, const int32_t *stop)
    : card(card), lane(lane), batch(batch), call(batch.call()), stop(stop) {
  const std::span<const approx_field> fields = argumentsOf(batch.program);
  for (size_t i = 0; i < fields.size(); ++i)
    if (fields[i].element == APPROX_INTEGER && !fields[i].has_rows)
      std::memcpy(&counts[i], call.buffers.arguments[i].data, sizeof counts[i]);
}

int64_t Flight::recordBytes() const {
  int64_t bytes = (batch.arguments.size + batch.results.size) * kNumber + kOutcome +
                  call.event_capacity * kEvent;
  for (const Field field : batch.arguments.fields)
    bytes += rowBytes(batch.loanOf(field));
  return bytes;
}

int64_t Flight::sharedBytes() const {
  return kAlignment * (std::ssize(batch.arguments.fields) + 4);
}

bool Flight::reusesSlices() const {
  approx_cuda_launch one{};
  one.queries = 1;
  int64_t launches = 0;
  const auto isOnly = [&](const approx_launches::Launch &next) {
    return next.parameter->count > 0 && ++launches == 1;
  };
  return approx_launches::Walk(card.planOf(batch.program), one, {counts.data(), 1, 1, 1}, isOnly)
      .run();
}

bool Flight::isStopped() const {
  if (call.attend)
    call.attend(call.attend_context);
  return __atomic_load_n(stop, __ATOMIC_RELAXED) != 0;
}

bool Flight::run(const Seats &seats) {
  send(seats);
  if (!start(seats)) {
    lane.wait();
    return false;
  }
  collect(seats);
  return true;
}

Address Flight::take(int64_t bytes) {
  return std::exchange(unused, unused + divideUp(bytes, kAlignment) * kAlignment);
}

void Flight::send(const Seats &seats) {
  unused = lane.address();
  launch = {};
  launch.constants = card.constants();
  launch.queries = seats.queries;
  launch.event_capacity = call.event_capacity;
  launch.workspace_size = seats.sliceBytes;
  launch.workspace = take(seats.slices * seats.sliceBytes);
  launch.events = take(seats.queries * call.event_capacity * kEvent);
  // The results follow the outcomes, so that one copy brings both.
  launch.outcomes = take(seats.queries * (kOutcome + batch.results.size * kNumber));
  const int64_t argumentBytes = seats.queries * batch.arguments.size * kNumber;
  const Address arguments = take(argumentBytes);
  launch.buffers =
      batch.buffersAt(asPointer(arguments), asPointer(launch.outcomes + seats.queries * kOutcome),
                      [&](Buffer &buffer) { return locate(card, buffer); });
  card.driver.queueUpload(arguments, &batch.arguments.numbers[seats.first * batch.arguments.size],
                          argumentBytes, lane.stream);
  for (size_t i = 0; i < batch.arguments.fields.size(); ++i)
    if (const approx_array loan = batch.loanOf(batch.arguments.fields[i]); loan.data) {
      launch.buffers.arguments[i] = sendLoan(loan, seats);
      launch.singles |= uint64_t{loan.type == APPROX_FLOAT32} << i;
      launch.uniforms |= uint64_t{loan.columns == 1} << i;
    }
}

approx_buffer Flight::sendLoan(const approx_array &array, const Seats &seats) {
  const bool isShared = array.rows == 1;
  const int64_t bytes = (isShared ? 1 : seats.queries) * rowBytes(array);
  const Address address = take(bytes);
  withRow(array, seats.first,
          [&](auto row) { card.driver.queueUpload(address, row.data(), bytes, lane.stream); });
  return {asPointer(address), isShared ? 0 : array.columns, 1};
}

// A long program goes in pieces. The next is ready by the time that the last is over.
bool Flight::start(const Seats &seats) {
  bool isBusy = false;
  const auto submit = [&] {
    if (std::exchange(isBusy, true))
      lane.wait();
    if (isStopped())
      return false;
    lane.submit();
    return true;
  };
  const auto add = [&](const approx_launches::Launch &next) {
    if (lane.isFull() && !submit())
      return false;
    lane.add(next);
    return true;
  };
  const approx_launches::Setting setting{
      counts.data(), seats.slices, kBlocksWanted * card.attribute(kMultiprocessors), kLongestAxis};
  lane.discard();
  return approx_launches::Walk(card.planOf(batch.program), launch, setting, add).run() && submit();
}

void Flight::queueEvents(char *to, int64_t count, const Seats &seats) const {
  using Kind = PitchedCopy::Kind;
  const auto width = static_cast<size_t>(count * kEvent);
  const PitchedCopy copy{{.kind = Kind::Device,
                          .device = launch.events,
                          .pitch = static_cast<size_t>(call.event_capacity * kEvent)},
                         {.kind = Kind::Host, .host = to, .pitch = width},
                         width,
                         static_cast<size_t>(seats.queries)};
  if (count > 0)
    card.driver.queuePitched(&copy, lane.stream);
}

// Queries fill little of their room for events. A second wait is for when they fill more than
// before.
void Flight::collect(const Seats &seats) {
  const int64_t outcomeBytes = seats.queries * kOutcome;
  const int64_t resultBytes = seats.queries * batch.results.size * kNumber;
  int64_t events = std::min(lane.eventsExpected, call.event_capacity);
  char *pinned = lane.pinned(outcomeBytes + resultBytes + seats.queries * events * kEvent);
  char *firstEvent = pinned + outcomeBytes + resultBytes;
  card.driver.queueDownload(pinned, launch.outcomes, outcomeBytes + resultBytes, lane.stream);
  queueEvents(firstEvent, events, seats);
  lane.wait();
  const std::span outcomes(call.outcomes + seats.first, seats.queries);
  std::memcpy(outcomes.data(), pinned, outcomeBytes);
  if (resultBytes > 0)
    std::memcpy(&batch.results.numbers[seats.first * batch.results.size], pinned + outcomeBytes,
                resultBytes);

  const auto eventsOf = [&](const approx_outcome &outcome) {
    return outcome.progress == APPROX_FINISHED ? std::min(outcome.events, call.event_capacity) : 0;
  };
  const int64_t most = eventsOf(std::ranges::max(outcomes, {}, eventsOf));
  if (call.event_capacity > 0)
    lane.eventsExpected = std::max(2 * most, lane.eventsExpected - lane.eventsExpected / 8);
  if (most > events) {
    events = most;
    firstEvent = lane.pinned(seats.queries * events * kEvent);
    queueEvents(firstEvent, events, seats);
    lane.wait();
  }
  for (int64_t query = 0; query < seats.queries && events > 0; ++query)
    std::memcpy(call.events + (seats.first + query) * call.event_capacity,
                firstEvent + query * events * kEvent, eventsOf(outcomes[query]) * kEvent);
}

} // namespace approx::runtime::cuda
