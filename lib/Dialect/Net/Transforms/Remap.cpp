// Each old site falls into pieces, one for each new site that takes some of its channels. An old
// edge then falls into parts, and a new edge's matrix is assembled from a list of parts: its
// recipe. A regular map has few distinct recipes, however many edges there are.
#include "Remap.h"

#include "ErrorBounds.h"
#include "approx/Dialect/Weights/Weights.h"
#include "approx/Support/Table.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>

#include <compare>

using namespace mlir;

namespace approx::net {
namespace {

/// With fewer weights than this, it does not pay to keep their factors apart.
constexpr int64_t kFewestScaledWeights = 1024;

/// How far apart two orders of multiplying the same few factors may come out.
constexpr double kRegroupingError = 8 * kUnitRoundoff;

template <typename Item>
StringRef bytesOf(ArrayRef<Item> items) {
  return {reinterpret_cast<const char *>(items.data()), items.size() * sizeof(Item)};
}

/// Numbers the distinct lists that it is given. `Item` must have no padding.
template <typename Item>
struct Catalogue {
  std::vector<std::vector<Item>> lists;
  llvm::StringMap<int32_t> numbers;

  int32_t add(ArrayRef<Item> list) {
    auto [entry, isNew] = numbers.try_emplace(bytesOf(list), lists.size());
    if (isNew)
      lists.push_back(list.vec());
    return entry->second;
  }
};

struct ChannelMove {
  int32_t from;
  int32_t to;
  double scale;
};

struct Piece {
  int32_t site = kNoNeuron;
  int32_t moves = 0;
  auto operator<=>(const Piece &) const = default;
};

/// The pieces of every old site at one end of a term.
struct Pieces {
  /// Each list is sorted by `from`.
  Catalogue<ChannelMove> moves;
  std::vector<SmallVector<Piece, 1>> ofSite;
  std::vector<Piece> ofNeuron;

  Pieces(const NeuronMap &map, int64_t channels)
      : ofSite(map.neurons.size() / channels), ofNeuron(map.neurons.size()) {
    for (auto [site, pieces] : llvm::enumerate(ofSite)) {
      const int64_t first = site * channels;
      llvm::SmallMapVector<int32_t, SmallVector<ChannelMove>, 4> bySite;
      for (int32_t channel = 0; channel < channels; ++channel)
        if (const int32_t target = map.neurons[first + channel]; target != kNoNeuron)
          bySite[target / map.shape.channels].push_back(
              {channel, static_cast<int32_t>(target % map.shape.channels),
               map.scales[first + channel]});
      for (const auto &[newSite, list] : bySite) {
        pieces.push_back({newSite, moves.add(list)});
        for (const ChannelMove &move : list)
          ofNeuron[first + move.from] = pieces.back();
      }
    }
  }
};

struct Part {
  int32_t matrix;
  int32_t inputMoves;
  int32_t outputMoves;
  auto operator<=>(const Part &) const = default;
};

struct PlacedPart {
  std::pair<int32_t, int32_t> outputAndInput;
  Part part;
  auto operator<=>(const PlacedPart &) const = default;
};

/// The new term's distinct matrices, and which of them each recipe gives.
template <typename Number>
struct Assembly {
  static constexpr int32_t kZero = -1;

  std::shared_ptr<std::vector<Number>> entries;
  /// If the entries are floats: for each matrix, the factors of its rows and then of its columns.
  std::vector<double> factors;
  std::vector<int32_t> matrixOf = {};
  int32_t count = 0;
};

class Remapper {
public:
  Remapper(TermAttr term, const NeuronMap &inputs, const NeuronMap &outputs)
      : term(term), weights(term.getMatrices()), parts(term.getMatrices()), inputs(inputs),
        outputs(outputs), inputPieces(inputs, term.inputChannels()),
        outputPieces(outputs, term.outputChannels()) {}

  TermAttr run(int64_t mostWeights) {
    findRecipes();
    isDiagonal = inputs.shape.channels == outputs.shape.channels && staysOnDiagonal();
    size = (isDiagonal ? 1 : inputs.shape.channels) * outputs.shape.channels;
    const int64_t most = std::max<int64_t>(std::ssize(recipes.lists), 1);
    if (most > mostWeights / size)
      return {};
    if (!isDiagonal && !term.isDiagonal() && parts.source.getElementType().isF32() &&
        !parts.isTransposed && most * size >= kFewestScaledWeights)
      if (const TermAttr kept = keepFloats())
        return kept;
    return multiplyOut();
  }

private:
  /// The pairs of an input and an output piece between which `edge` may have weights.
  void findMeetings(const Edge &edge, std::vector<std::pair<Piece, Piece>> &meetings) const {
    meetings.clear();
    if (!term.isDiagonal()) {
      for (const Piece &input : inputPieces.ofSite[edge.input])
        for (const Piece &output : outputPieces.ofSite[edge.output])
          meetings.emplace_back(input, output);
      return;
    }
    const int64_t channels = term.inputChannels();
    for (int64_t channel = 0; channel < channels; ++channel) {
      const std::pair meeting(inputPieces.ofNeuron[edge.input * channels + channel],
                              outputPieces.ofNeuron[edge.output * channels + channel]);
      if (meeting.first.site != kNoNeuron && meeting.second.site != kNoNeuron &&
          (meetings.empty() || meetings.back() != meeting))
        meetings.push_back(meeting);
    }
    llvm::sort(meetings);
    meetings.erase(llvm::unique(meetings), meetings.end());
  }

  /// Fills `edges`, which for now name recipes in place of matrices.
  void findRecipes() {
    std::vector<PlacedPart> placedParts;
    std::vector<std::pair<Piece, Piece>> meetings;
    for (const Edge &edge : term.edgeList()) {
      findMeetings(edge, meetings);
      for (auto [input, output] : meetings)
        placedParts.push_back(
            {{output.site, input.site}, {edge.matrix, input.moves, output.moves}});
    }
    std::ranges::sort(placedParts);
    std::vector<Part> recipe;
    for (auto [index, placed] : llvm::enumerate(placedParts)) {
      recipe.push_back(placed.part);
      if (index + 1 < placedParts.size() &&
          placedParts[index + 1].outputAndInput == placed.outputAndInput)
        continue;
      const auto [output, input] = placed.outputAndInput;
      edges.push_back({output, input, recipes.add(recipe)});
      recipe.clear();
    }
  }

  /// Whether `accept(matrix, input move, output move, weight)` holds for each non-zero weight of
  /// `recipe`.
  template <typename Accept>
  bool allWeights(ArrayRef<Part> recipe, Accept accept) const {
    const bool wasDiagonal = term.isDiagonal();
    for (const Part &part : recipe) {
      const ArrayRef<ChannelMove> outputMoves = outputPieces.moves.lists[part.outputMoves];
      for (const ChannelMove &input : inputPieces.moves.lists[part.inputMoves])
        for (const ChannelMove &output : wasDiagonal ? only(input.from, outputMoves) : outputMoves)
          if (const double weight =
                  weights.at(part.matrix, wasDiagonal ? 0 : input.from, output.from);
              weight != 0 && !accept(part.matrix, input, output, weight))
            return false;
    }
    return true;
  }

  static ArrayRef<ChannelMove> only(int32_t channel, ArrayRef<ChannelMove> moves) {
    const auto found = std::ranges::equal_range(moves, channel, {}, &ChannelMove::from);
    return {found.begin(), found.end()};
  }

  bool staysOnDiagonal() const {
    return llvm::all_of(recipes.lists, [&](ArrayRef<Part> recipe) {
      return allWeights(recipe, [](int32_t, ChannelMove input, ChannelMove output, double) {
        return input.to == output.to;
      });
    });
  }

  /// Gives each weight's place, and its product with the maps' scales, to
  /// `put(entry, the new matrix's factors, old matrix, input move, output move, product)`.
  template <typename Number, typename Put>
  std::optional<Assembly<Number>> assemble(int64_t factorsEach, Put put) {
    // `known` points into the assembly, which therefore has its full size from the start.
    const size_t most = std::max<size_t>(recipes.lists.size(), 1);
    Assembly<Number> made{std::make_shared<std::vector<Number>>(most * size),
                          std::vector<double>(most * factorsEach)};
    DenseMap<std::pair<StringRef, StringRef>, int32_t> known;
    const int64_t stride = isDiagonal ? 0 : outputs.shape.channels;
    for (const std::vector<Part> &recipe : recipes.lists) {
      const auto matrix = MutableArrayRef(*made.entries).slice(made.count * size, size);
      const auto factors =
          MutableArrayRef(made.factors).slice(made.count * factorsEach, factorsEach);
      bool isZero = true;
      if (!allWeights(recipe, [&](int32_t old, ChannelMove input, ChannelMove output, double w) {
            isZero = false;
            Number &entry = matrix[input.to * stride + output.to];
            return entry == 0 && scale(w, input.scale, inputRounding) &&
                   scale(w, output.scale, outputRounding) &&
                   put(entry, factors, old, input, output, w);
          }))
        return std::nullopt;
      if (isZero) {
        made.matrixOf.push_back(made.kZero);
        continue;
      }
      auto [entry, isNew] =
          known.try_emplace({bytesOf<Number>(matrix), bytesOf<double>(factors)}, made.count);
      made.matrixOf.push_back(entry->second);
      made.count += isNew;
      if (!isNew) {
        llvm::fill(matrix, 0);
        llvm::fill(factors, 0);
      }
    }
    made.count = std::max(made.count, 1);
    made.entries->resize(made.count * size);
    return made;
  }

  TermAttr multiplyOut() {
    const auto made = assemble<double>(
        0, [](double &entry, auto, int32_t, ChannelMove, ChannelMove, double product) {
          entry = product;
          return true;
        });
    return made ? build(*made, makeWeights(term.getContext(), shapeOf(*made), *made->entries), 0)
                : TermAttr();
  }

  /// Moves the stored floats as they are, and gives each new row and column a factor. Null if one
  /// would need two factors, or if the products are floats themselves.
  TermAttr keepFloats() {
    const Table floats(parts.source);
    const std::optional<Table> rowScales = readIfAny(parts.rowScales);
    const std::optional<Table> columnScales = readIfAny(parts.columnScales);
    const int64_t rows = inputs.shape.channels;
    const int64_t columns = outputs.shape.channels;
    double regrouping = 0;
    bool areFloats = true;
    const auto put = [&](float &entry, MutableArrayRef<double> factors, int32_t old,
                         ChannelMove input, ChannelMove output, double product) {
      entry = static_cast<float>(floats.at(old, input.from, output.from));
      const double ofRow = input.scale * (rowScales ? rowScales->at(old, 0, input.from) : 1);
      const double ofColumn =
          output.scale * (columnScales ? columnScales->at(old, 0, output.from) : 1);
      const double stored = entry * ofRow * ofColumn;
      if (stored != product)
        regrouping = kRegroupingError;
      areFloats &= static_cast<float>(product) == product;
      return std::isfinite(stored) &&
             std::abs(stored - product) <= kRegroupingError * std::abs(stored) &&
             agrees(factors[input.to], ofRow) && agrees(factors[rows + output.to], ofColumn);
    };
    const auto made = assemble<float>(rows + columns, put);
    if (!made)
      return {};
    const ElementsAttr ofRows = factorsOf(*made, 0, rows);
    const ElementsAttr ofColumns = factorsOf(*made, rows, columns);
    if ((ofRows || ofColumns) && areFloats)
      return {};
    const ElementsAttr source =
        makeWeights(term.getContext(), shapeOf(*made), *made->entries, made->entries);
    return build(*made, weights::scaled(source, ofRows, ofColumns), regrouping);
  }

  static std::optional<Table> readIfAny(ElementsAttr table) {
    return table ? std::optional(Table(table)) : std::nullopt;
  }

  /// A factor is 0 until a weight needs it.
  static bool agrees(double &factor, double needed) {
    const double before = std::exchange(factor, needed);
    return before == 0 || before == needed;
  }

  /// Null if all are 1.
  ElementsAttr factorsOf(const Assembly<float> &made, int64_t first, int64_t count) const {
    const int64_t each = inputs.shape.channels + outputs.shape.channels;
    std::vector<double> factors;
    for (int64_t matrix = 0; matrix < made.count; ++matrix)
      for (const double factor : ArrayRef(made.factors).slice(matrix * each + first, count))
        factors.push_back(factor == 0 ? 1 : factor);
    if (llvm::all_of(factors, [](double factor) { return factor == 1; }))
      return {};
    return makeTable(term.getContext(), {made.count, count}, factors);
  }

  static bool scale(double &weight, double factor, double &rounding) {
    if (factor == 1)
      return true;
    if (rounding == 0 && productError(weight, factor) != 0)
      rounding = kUnitRoundoff;
    weight *= factor;
    return std::isfinite(weight) && std::abs(weight) >= kUnderflow;
  }

  template <typename Number>
  SmallVector<int64_t> shapeOf(const Assembly<Number> &made) const {
    SmallVector<int64_t> shape{made.count, inputs.shape.channels};
    if (!isDiagonal)
      shape.push_back(outputs.shape.channels);
    return shape;
  }

  template <typename Number>
  TermAttr build(const Assembly<Number> &made, ElementsAttr matrices, double regrouping) const {
    double slack = term.relativeError();
    for (const double error :
         {inputs.slack, inputRounding, outputs.slack, outputRounding, regrouping})
      slack = compound(slack, error);
    if (!std::isfinite(slack))
      return {};
    std::vector<Edge> kept;
    for (const Edge &edge : edges)
      if (made.matrixOf[edge.matrix] != made.kZero)
        kept.push_back({edge.output, edge.input, made.matrixOf[edge.matrix]});
    return makeTerm(std::move(kept), matrices, slack);
  }

  TermAttr term;
  Table weights;
  weights::Parts parts;
  const NeuronMap &inputs;
  const NeuronMap &outputs;
  Pieces inputPieces;
  Pieces outputPieces;
  Catalogue<Part> recipes;
  std::vector<Edge> edges;
  bool isDiagonal = false;
  int64_t size = 0; ///< Of a new matrix.
  double inputRounding = 0;
  double outputRounding = 0;
};

bool keeps(const NeuronMap &map, int64_t channels) {
  return map.isIdentity({std::ssize(map.neurons) / channels, channels});
}

} // namespace

TermAttr remap(TermAttr term, const NeuronMap &inputs, const NeuronMap &outputs,
               int64_t mostWeights) {
  if (keeps(inputs, term.inputChannels()) && keeps(outputs, term.outputChannels()))
    return term;
  return Remapper(term, inputs, outputs).run(mostWeights);
}

} // namespace approx::net
