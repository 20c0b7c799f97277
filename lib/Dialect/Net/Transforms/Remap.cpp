// Each old site falls into pieces, one for each new site that takes some of its channels. An old
// edge then falls into parts, and a new edge's matrix is assembled from a list of parts: its
// recipe. A regular map has few distinct recipes, however many edges there are.
#include "Remap.h"

#include "ErrorBounds.h"
#include "approx/Support/Table.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>

#include <compare>

using namespace mlir;

namespace approx::net {
namespace {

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

class Remapper {
public:
  Remapper(TermAttr term, const NeuronMap &inputs, const NeuronMap &outputs)
      : term(term), weights(term.getMatrices()), inputs(inputs), outputs(outputs),
        inputPieces(inputs, term.inputChannels()), outputPieces(outputs, term.outputChannels()) {}

  TermAttr run(int64_t mostWeights) {
    findRecipes();
    isDiagonal = inputs.shape.channels == outputs.shape.channels && staysOnDiagonal();
    const int64_t size = (isDiagonal ? 1 : inputs.shape.channels) * outputs.shape.channels;
    if (std::max<int64_t>(std::ssize(recipes.lists), 1) > mostWeights / size)
      return {};

    // `known` points into `matrices`, which therefore has its full size from the start.
    constexpr int32_t kZero = -1;
    const std::vector<double> zero(size);
    DenseMap<StringRef, int32_t> known{{bytesOf<double>(zero), kZero}};
    std::vector<double> matrices((recipes.lists.size() + 1) * size);
    std::vector<int32_t> matrixOf;
    int32_t count = 0;
    for (const std::vector<Part> &recipe : recipes.lists) {
      const MutableArrayRef<double> matrix(&matrices[count * size], size);
      if (!assemble(recipe, matrix))
        return {};
      auto [entry, isNew] = known.try_emplace(bytesOf<double>(matrix), count);
      matrixOf.push_back(entry->second);
      if (isNew)
        ++count;
      else
        llvm::fill(matrix, 0);
    }
    for (Edge &edge : edges)
      edge.matrix = matrixOf[edge.matrix];
    std::erase_if(edges, [](const Edge &edge) { return edge.matrix == kZero; });
    count = std::max(count, 1);
    return build(count, ArrayRef(matrices).take_front(count * size));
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
    std::vector<PlacedPart> parts;
    std::vector<std::pair<Piece, Piece>> meetings;
    for (const Edge &edge : term.edgeList()) {
      findMeetings(edge, meetings);
      for (auto [input, output] : meetings)
        parts.push_back({{output.site, input.site}, {edge.matrix, input.moves, output.moves}});
    }
    std::ranges::sort(parts);
    std::vector<Part> recipe;
    for (auto [index, placed] : llvm::enumerate(parts)) {
      recipe.push_back(placed.part);
      if (index + 1 < parts.size() && parts[index + 1].outputAndInput == placed.outputAndInput)
        continue;
      const auto [output, input] = placed.outputAndInput;
      edges.push_back({output, input, recipes.add(recipe)});
      recipe.clear();
    }
  }

  /// Whether `accept(input move, output move, weight)` holds for each non-zero weight of `recipe`.
  template <typename Accept>
  bool allWeights(ArrayRef<Part> recipe, Accept accept) const {
    const bool wasDiagonal = term.isDiagonal();
    const int64_t rows = term.inputChannels();
    const int64_t columns = term.outputChannels();
    for (const Part &part : recipe) {
      const ArrayRef<ChannelMove> outputMoves = outputPieces.moves.lists[part.outputMoves];
      for (const ChannelMove &input : inputPieces.moves.lists[part.inputMoves]) {
        const int64_t row = wasDiagonal ? part.matrix : part.matrix * rows + input.from;
        for (const ChannelMove &output : wasDiagonal ? only(input.from, outputMoves) : outputMoves)
          if (const double weight = weights[row * columns + output.from];
              weight != 0 && !accept(input, output, weight))
            return false;
      }
    }
    return true;
  }

  static ArrayRef<ChannelMove> only(int32_t channel, ArrayRef<ChannelMove> moves) {
    const auto found = std::ranges::equal_range(moves, channel, {}, &ChannelMove::from);
    return {found.begin(), found.end()};
  }

  bool staysOnDiagonal() const {
    return llvm::all_of(recipes.lists, [&](ArrayRef<Part> recipe) {
      return allWeights(recipe, [](const ChannelMove &input, const ChannelMove &output, double) {
        return input.to == output.to;
      });
    });
  }

  bool assemble(ArrayRef<Part> recipe, MutableArrayRef<double> matrix) {
    const int64_t stride = isDiagonal ? 0 : outputs.shape.channels;
    return allWeights(recipe, [&](const ChannelMove &input, const ChannelMove &output, double w) {
      double &entry = matrix[input.to * stride + output.to];
      if (entry != 0)
        return false;
      entry = w;
      return scale(entry, input.scale, inputRounding) && scale(entry, output.scale, outputRounding);
    });
  }

  static bool scale(double &weight, double factor, double &rounding) {
    if (factor == 1)
      return true;
    if (productError(weight, factor) != 0)
      rounding = kUnitRoundoff;
    weight *= factor;
    return std::isfinite(weight) && std::abs(weight) >= kUnderflow;
  }

  TermAttr build(int64_t count, ArrayRef<double> matrices) {
    double slack = term.relativeError();
    for (const double error : {inputs.slack, inputRounding, outputs.slack, outputRounding})
      slack = compound(slack, error);
    if (!std::isfinite(slack))
      return {};
    SmallVector<int64_t> shape{count, inputs.shape.channels};
    if (!isDiagonal)
      shape.push_back(outputs.shape.channels);
    return makeTerm(std::move(edges), makeWeights(term.getContext(), shape, matrices), slack);
  }

  TermAttr term;
  Table weights;
  const NeuronMap &inputs;
  const NeuronMap &outputs;
  Pieces inputPieces;
  Pieces outputPieces;
  Catalogue<Part> recipes;
  std::vector<Edge> edges;
  bool isDiagonal = false;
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
