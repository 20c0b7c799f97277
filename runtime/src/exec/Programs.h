// The module's programs, and a view of each one's record with named fields. Only this file and
// Programs.cpp know a program's name, or where module.h puts its arguments and results.
#pragma once

#include "Verifier.h"
#include "exec/Batch.h"

#include <cmath>
#include <optional>

namespace approx::runtime {

enum class ProgramId : uint8_t {
  // PointRecord
  Eval,
  Picture,
  // These have a record each.
  Gradient,
  Gain,
  FinalActivation,
  // SegmentRecord
  Segment,
  SegmentGeneral,
  // BoundsRecord, in either precision
  Ibp,
  IbpObjective,
  Zonotope,
  Crown,
  AlphaCrown,
  // BoundsRecord, for all of a label's margins
  MarginsIbp,
  MarginsZonotope,
  MarginsCrown,
  MarginsAlphaCrown,
  // BoundsRecord, for derivatives
  Slopes,
  Allowance,
  Cotangent,
  CotangentSum,
  Tangent,
  TangentHead,
  CotangentHead
};

/// A compiled program whose record has been checked, or none.
struct Program {
  const approx_program *code = nullptr;
  ProgramId id{};
  int64_t inputs = 0; ///< Of the function that it analyses.
  int64_t outputs = 0;
  int64_t derivatives = 0; ///< How many numbers bound the activations' derivatives.
  int64_t levels = 0;      ///< How many values a segment compares with a low and a high level.

  explicit operator bool() const { return code != nullptr; }
  int64_t work() const { return code->work; }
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
  Record(const Program &program, Argument arguments, Returned results)
      : program(program), arguments(arguments), results(results) {}

protected:
  const Program &program;
  Argument arguments;
  Returned results;
};

struct PointRecord : Record {
  using Record::Record;
  Argument input() const { return arguments; }
  Returned output() const { return results; }
};

struct GradientRecord : Record {
  using Record::Record;
  Argument input() const { return arguments.first(program.inputs); }
  Argument form() const { return arguments.last(program.outputs); }
  Returned output() const { return results.first(program.outputs); }
  /// Of the form times the outputs.
  Returned gradient() const { return results.last(program.inputs); }
};

struct GainRecord : Record {
  using Record::Record;
  void setAllInputs() const {
    std::ranges::copy(std::initializer_list<double>{-HUGE_VAL, HUGE_VAL, -1, 1}, arguments.begin());
  }
  /// At least the l2 Lipschitz constant.
  double gain() const {
    return std::isfinite(results[0]) && std::isfinite(results[1]) ? results[1] : HUGE_VAL;
  }
};

struct FinalActivationRecord : Record {
  using Record::Record;
  double &input() const { return arguments[0]; }
  double lower() const { return results[0]; }
  double upper() const { return results[1]; }
};

struct BoundsOptions {
  double clipLow;
  double clipHigh;
  double ball;     ///< The radius of an l1 or l2 ball that is added to the box.
  int32_t norm;    ///< The ball's approx_norm.
  int64_t forms;   ///< How many are written.
  bool isParallel; ///< Whether an activation's two lines are.
  bool hasSymbols; ///< Whether a zonotope gives each relaxed neuron one.
  int64_t parts;   ///< 0 skips back-substitution. It and `steps` are the same for a whole batch.
  int steps;
};

struct BoundsRecord : Record {
  using Record::Record;
  Argument center() const { return arguments.first(program.inputs); }
  Argument radius() const { return arguments.subspan(program.inputs, program.inputs); }
  Argument derivatives() const { return rest().first(program.derivatives); }
  Argument form(int64_t index) const {
    return rest().subspan(program.derivatives + index * program.outputs, program.outputs);
  }

  /// Only for a program that bounds margins.
  void setLabel(int64_t label) const {
    std::ranges::fill(rest(), 0);
    rest()[label] = 1;
  }

  void set(const BoundsOptions &options) const {
    double *slots = &arguments[2 * program.inputs];
    slots[APPROX_BOUNDS_LOW] = options.clipLow;
    slots[APPROX_BOUNDS_HIGH] = options.clipHigh;
    slots[APPROX_BOUNDS_BALL] = options.ball;
    slots[APPROX_BOUNDS_NORM] = options.norm == APPROX_NORM_1 ? 1 : 2;
    slots[APPROX_BOUNDS_ROWS] = static_cast<double>(options.forms);
    slots[APPROX_BOUNDS_PARALLEL] = options.isParallel;
    slots[APPROX_BOUNDS_SYMBOLS] = options.hasSymbols;
    slots[APPROX_BOUNDS_PARTS] = static_cast<double>(options.parts);
    slots[APPROX_BOUNDS_STEPS] = options.steps;
  }

  Returned lower() const { return results.first(program.outputs); }
  Returned upper() const { return results.subspan(program.outputs, program.outputs); }
  Returned formsUpper(int64_t forms) const { return results.subspan(2 * program.outputs, forms); }
  /// Of each output less the label's.
  Returned rivalsLower() const { return results.subspan(2 * program.outputs, program.outputs); }
  Returned rivalsUpper() const { return results.subspan(3 * program.outputs, program.outputs); }
  /// [forms][inputs], if the batch has room for slopes.
  Returned slopes(int64_t forms) const {
    return results.subspan(program.code->result_size, forms * program.inputs);
  }
  /// Of ProgramId::Slopes, for the `derivatives` of later programs.
  Returned derivativesFound() const { return results; }

private:
  Argument rest() const { return arguments.subspan(2 * program.inputs + APPROX_BOUNDS_OPTIONS); }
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
};

struct SegmentRecord : Record {
  using Record::Record;
  Argument from() const { return arguments.first(program.inputs); }
  Argument to() const { return arguments.subspan(program.inputs, program.inputs); }
  Argument threshold() const { return arguments.subspan(2 * program.inputs, program.outputs); }

  /// Sets all that follows `to` to zero, but for the stretch. `pivot` is an output, or -1.
  void reset(double begin, double end, int64_t pivot) const {
    std::ranges::fill(arguments.subspan(2 * program.inputs), 0);
    stretch()[0] = begin;
    stretch()[1] = end;
    stretch()[2] = static_cast<double>(pivot);
  }

  Argument low() const { return rest().first(program.levels); }
  Argument high() const { return rest().subspan(program.levels, program.levels); }

  // The next three are only for ProgramId::SegmentGeneral.
  void set(const Grain &grain) const {
    const Argument slots = stretch().subspan(3);
    slots[APPROX_SEGMENT_BOX_FROM] = grain.boxFrom;
    slots[APPROX_SEGMENT_BANDS] = grain.hasBands ? 1 : -grain.notable;
    slots[APPROX_SEGMENT_MEASURE_FROM] = grain.measureFrom;
  }
  Argument weights(int64_t sum) const {
    return rest().subspan(2 * program.levels + sum * program.outputs, program.outputs);
  }
  Argument weightErrors(int64_t sum) const { return weights(program.levels + sum); }

private:
  Argument stretch() const { return arguments.subspan(2 * program.inputs + program.outputs); }
  Argument rest() const {
    return stretch().subspan(program.id == ProgramId::Segment ? 3 : 3 + APPROX_SEGMENT_OPTIONS);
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

/// What each record of a batch has room for, beyond its fixed fields.
struct Room {
  int64_t forms = 0;
  bool slopes = false;
  int64_t events = 0;
};

/// A batch whose records are read and written through a view.
template <typename View>
class BatchOf : public Batch {
public:
  explicit BatchOf(const Program &program) : Batch(*program.code), signature(program) {}

  void reset(int64_t queries, Room room = {}) {
    Batch::reset(queries, room.events, signature.argumentsFor(room.forms),
                 room.slopes ? room.forms * signature.inputs : 0);
  }

  View operator[](int64_t query) { return {signature, arguments(query), results(query)}; }

  const Program signature;
};

struct Points : BatchOf<PointRecord> {
  using BatchOf::BatchOf;

  /// [queries][inputs]
  Argument inputs() {
    return {arguments(0).data(), static_cast<size_t>(size() * signature.inputs)};
  }

  /// [count][outputs], of the first queries.
  Returned outputs(int64_t count) const {
    return {results(0).data(), static_cast<size_t>(count * signature.outputs)};
  }

  /// The largest output. It is -1 if the call was stopped first, and then no label is needed.
  int64_t predictedLabel(int64_t query) const {
    const Returned output = results(query);
    return outcome(query).progress == APPROX_FINISHED
               ? std::ranges::max_element(output) - output.begin()
               : -1;
  }
};

} // namespace approx::runtime
