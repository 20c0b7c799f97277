// The module's programs, and for each a view of one query's fields.
#pragma once

#include "Verifier.h"
#include "exec/Batch.h"
#include "exec/ProgramId.h"
#include "support/Error.h"

#include <bit>
#include <cmath>
#include <optional>

namespace approx::runtime {

/// A compiled program whose signature has been checked, or none.
struct Program {
  const approx_program *code = nullptr;
  ProgramId id{};
  int64_t inputs = 0; ///< Of the function that it analyses.
  int64_t outputs = 0;
  int64_t derivatives = 0; ///< How many numbers bound the activations' derivatives.

  explicit operator bool() const { return code != nullptr; }
  int64_t work() const { return code->work; }
  bool takes(Field field) const {
    return std::ranges::count(argumentsOf(*code), kFieldNames[static_cast<size_t>(field)],
                              &approx_field::name) > 0;
  }
  bool boundsMargins() const {
    return id >= ProgramId::MarginsIbp && id <= ProgramId::MarginsAlphaCrown;
  }

  /// What a query's record gains by that many forms.
  int64_t argumentsFor(int64_t forms) const { return boundsMargins() ? 0 : forms * outputs; }
};

/// The precision matters only to the programs that have both.
bool hasProgram(const approx_verifier &verifier, ProgramId id,
                approx_precision precision = APPROX_PRECISION_F64);

/// Throws if it was not compiled.
Program programOf(const approx_verifier &verifier, ProgramId id,
                  approx_precision precision = APPROX_PRECISION_F64);

using Argument = std::span<double>;
using Returned = std::span<const double>;

/// One query's part of a batch. Its results mean nothing until it has finished.
class Record {
public:
  Record(Batch &batch, int64_t query) : batch(batch), query(query) {}

  Argument operator[](Field field) const { return batch.numbers(query, field); }

  // These do nothing if the program lacks the field.
  void setReal(Field field, double value) const {
    if (const Argument place = (*this)[field]; !place.empty())
      place[0] = value;
  }
  void setInteger(Field field, int64_t value) const {
    setReal(field, std::bit_cast<double>(value));
  }

protected:
  Argument row(Field field, int64_t index, size_t size) const {
    return (*this)[field].subspan(index * size, size);
  }

private:
  Batch &batch;
  int64_t query;
};

struct PointRecord : Record {
  using Record::Record;
  Argument input() const { return (*this)[Field::Input]; }
  Returned output() const { return (*this)[Field::Output]; }
};

struct GradientRecord : PointRecord {
  using PointRecord::PointRecord;
  Argument form() const { return (*this)[Field::Form]; }
  /// Of the form times the outputs.
  Returned gradient() const { return (*this)[Field::Gradient]; }
};

struct FinalActivationRecord : Record {
  using Record::Record;
  double &input() const { return (*this)[Field::Input][0]; }
  double lower() const { return (*this)[Field::OutputLower][0]; }
  double upper() const { return (*this)[Field::OutputUpper][0]; }
};

struct GainRecord : Record {
  using Record::Record;
  void setAllInputs() const {
    setReal(Field::InputLower, -HUGE_VAL);
    setReal(Field::InputUpper, HUGE_VAL);
    setReal(Field::ChangeLower, -1);
    setReal(Field::ChangeUpper, 1);
  }
  /// At least the l2 Lipschitz constant.
  double gain() const {
    const double upper = (*this)[Field::OutputUpper][0];
    return std::isfinite((*this)[Field::OutputLower][0]) && std::isfinite(upper) ? upper : HUGE_VAL;
  }
};

struct BoundsRecord : Record {
  using Record::Record;
  Argument center() const { return (*this)[Field::Center]; }
  Argument radius() const { return (*this)[Field::Radius]; }
  Returned lower() const { return (*this)[Field::OutputLower]; }
  Returned upper() const { return (*this)[Field::OutputUpper]; }
  Argument form(int64_t index) const { return row(Field::Objective, index, lower().size()); }
};

/// How ProgramId::SegmentGeneral analyses one stretch.
struct Grain {
  static constexpr int32_t kNever = APPROX_MOST_STAGES + 2;

  bool isMeasured() const { return measureFrom < boxFrom; }

  int32_t boxFrom = kNever;     ///< The stage from which the chain is replaced by a box.
  int32_t measureFrom = kNever; ///< The stage from which its nodes are reported.
  /// If not 0, an error above this share of its neuron's size becomes a symbol.
  double notable = 0;
  bool hasBands = false; ///< Whether each kink is relaxed, as in a hybrid zonotope.
  bool isRerun = false;  ///< Whether a longer stretch has left this one undecided.
};

struct SegmentRecord : Record {
  using Record::Record;
  Argument from() const { return (*this)[Field::From]; }
  Argument to() const { return (*this)[Field::To]; }
  Argument threshold() const { return (*this)[Field::Threshold]; }

  /// Sets the stretch, and clears all that is compared. `pivot` is an output, or -1.
  void reset(double begin, double end, int64_t pivot) const {
    for (const Field field :
         {Field::Threshold, Field::Low, Field::High, Field::Weights, Field::WeightErrors})
      std::ranges::fill((*this)[field], 0);
    setReal(Field::Begin, begin);
    setReal(Field::End, end);
    setInteger(Field::Pivot, pivot);
  }

  Argument low() const { return (*this)[Field::Low]; }
  Argument high() const { return (*this)[Field::High]; }

  void set(const Grain &grain) const {
    setInteger(Field::BoxFrom, grain.boxFrom);
    setInteger(Field::MeasureFrom, grain.measureFrom);
    setInteger(Field::Bands, grain.hasBands);
    setReal(Field::Notable, grain.hasBands ? 0 : grain.notable);
  }

  // These two are only for ProgramId::SegmentGeneral.
  Argument weights(int64_t sum) const { return row(Field::Weights, sum, threshold().size()); }
  Argument weightErrors(int64_t sum) const {
    return row(Field::WeightErrors, sum, threshold().size());
  }
};

/// Where a measured chain bends.
struct ChainNode {
  int32_t stage;
  double speed; ///< At which the chain leaves it.
};

/// Nothing if the event toggles a track.
inline std::optional<ChainNode> nodeOf(const approx_event &event) {
  if (event.track < APPROX_NODE_TRACKS)
    return std::nullopt;
  const double share = (event.track % APPROX_NODE_TRACKS) / double{APPROX_NODE_TRACKS};
  return ChainNode{event.track / APPROX_NODE_TRACKS, share / (1 - share)};
}

/// A batch whose records are read and written through a view.
template <typename View>
class BatchOf : public Batch {
public:
  explicit BatchOf(const Program &program) : Batch(*program.code), signature(program) {}

  View operator[](int64_t query) { return {*this, query}; }

  const Program signature;
};

struct Points : BatchOf<PointRecord> {
  using BatchOf::BatchOf;

  /// [queries][inputs]
  Argument inputs() { return arguments.numbers; }

  /// [count][outputs], of the first queries.
  Returned outputs(int64_t count) const {
    return Returned(results.numbers).first(count * results.size);
  }

  /// The largest output. It is -1 if the call was stopped first, and then no label is needed.
  int64_t predictedLabel(int64_t query) const {
    const Returned output = outputs(query + 1).last(results.size);
    return outcome(query).progress == APPROX_FINISHED
               ? std::ranges::max_element(output) - output.begin()
               : -1;
  }
};

} // namespace approx::runtime
