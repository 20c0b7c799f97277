#include "Cases.h"

#include "Operators/Chooser.h"
#include "Operators/Elementwise.h"
#include "Operators/Integers.h"
#include "Refusal.h"

using llvm::ArrayRef;

namespace approx::importer {

struct Cases {
  /// An integer. Below `least` all is as there, and so above `most`.
  struct Key {
    Neuron neuron;
    int64_t least;
    int64_t most;

    int64_t count() const { return most - least + 1; }
  };

  struct Case {
    Tensor numbers;
    /// If there are sources: 0 where the number counts, and else 1 + an index into them.
    std::optional<Tensor> places;
  };

  std::vector<Key> keys;
  /// For each combination of the keys, in row-major order. One in which a node failed is absent.
  std::vector<std::optional<Case>> all;
  std::vector<Tensor> sources; ///< The variables whose elements have been moved.
  std::vector<Tensor> bounds;  ///< Where one of these is undefined, so are all cases.
};

namespace {

using Key = Cases::Key;
using Case = Cases::Case;

/// One case: a value for each key.
class Valuation {
public:
  Valuation(ArrayRef<Key> keys, int64_t number) : keys(keys), values(keys.size()) {
    for (auto [key, value] : llvm::reverse(llvm::zip(keys, values))) {
      value = key.least + number % key.count();
      number /= key.count();
    }
  }

  int64_t of(Neuron neuron) const {
    return values[std::ranges::find(keys, neuron, &Key::neuron) - keys.begin()];
  }

  /// Their keys are among these.
  const std::optional<Case> &in(const Cases &cases) const {
    int64_t number = 0;
    for (const Key &key : cases.keys)
      number = number * key.count() + std::clamp(of(key.neuron), key.least, key.most) - key.least;
    return cases.all[number];
  }

private:
  ArrayRef<Key> keys;
  Dims values;
};

/// Whether each element of the result is one of those of such inputs, which are not read otherwise.
bool isMoved(const GraphNode &node, size_t input) {
  if (node.op == "Concat" || node.op == "ScatterND")
    return node.op == "Concat" || (input != 1 && !node.attributes.contains("reduction"));
  return input == 0 && llvm::is_contained({"Expand", "Flatten", "Gather", "Identity", "Reshape",
                                           "Slice", "Squeeze", "Tile", "Transpose", "Unsqueeze"},
                                          node.op);
}

bool readsOnlyShape(const GraphNode &node) { return node.op == "Shape" || node.op == "Size"; }

bool isBoundOfSlice(const GraphNode &node, size_t input) {
  return node.op == "Slice" && (input == 1 || input == 2);
}

const Case &firstOf(const Cases &cases) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a node that always fails is refused.
  return **llvm::find_if(cases.all, [](const std::optional<Case> &one) { return one.has_value(); });
}

Tensor filled(const Tensor &like, ElementType type) {
  return Tensor::constant(type, like.dims(), Reals(std::vector<float>(like.count())));
}

void addOnce(std::vector<Tensor> &list, const Tensor &x) {
  if (llvm::none_of(list, [&](const Tensor &other) { return isSame(x, other); }))
    list.push_back(x);
}

class CaseImporter {
public:
  CaseImporter(const GraphNode &node, const Operands &operands, ArrayRef<SharedCases> cases)
      : node(node), operands(operands), cases(cases), firstPlaces(operands.size()),
        shifts(operands.size()) {}

  /// Floats are only moved, since a rounding of their sums would not be the engine's.
  bool applies() const {
    bool hasCases = false;
    for (size_t input = 0; input < operands.size(); ++input) {
      const bool isPassive = isMoved(node, input) || readsOnlyShape(node);
      if (const SharedCases &given = cases[input]) {
        if (!isPassive && (!given->sources.empty() || firstOf(*given).numbers.type().isFloat()))
          return false;
        hasCases = true;
      } else if (const Tensor *x = variableAt(input)) {
        if (!isPassive && (!isBoundOfSlice(node, input) || x->type().isFloat()))
          return false;
        hasCases |= !isPassive;
      }
    }
    return hasCases && node.domain.empty() && node.outputs.size() == 1;
  }

  SharedCases run(llvm::function_ref<Tensor(Operands)> import) {
    constexpr int64_t kMostCases = kMostElements >> 12;
    for (size_t input = 0; input < operands.size(); ++input)
      takeUp(input);
    int64_t count = 1;
    for (const Key &key : result.keys)
      count = std::min(count * key.count(), kMostCases + 1);
    if (count > kMostCases)
      refuse("It follows from slices whose bounds depend on the model's input, in over {0} ways.\n"
             "Write them with Gather.",
             kMostCases);
    std::optional<Refusal> failure;
    int64_t elements = 0;
    bool hasAny = false;
    for (int64_t number = 0; number < count; ++number) {
      std::optional<Case> &one = result.all.emplace_back();
      try {
        one = importOne({result.keys, number}, import);
      } catch (const Refusal &refusal) {
        failure = refusal;
      }
      hasAny |= one.has_value();
      countOf({elements += one ? one->numbers.count() : 0}); // Limits the memory.
    }
    if (!hasAny)
      throw failure.value_or(Refusal("Its inputs are never all defined. Check its indices."));
    return std::make_shared<Cases>(std::move(result));
  }

private:
  const Tensor *variableAt(size_t input) const {
    const std::optional<Tensor> &x = operands[input];
    return x && !x->isConstant() ? &*x : nullptr;
  }

  void addKey(Key key) {
    const auto same = std::ranges::find(result.keys, key.neuron, &Key::neuron);
    if (same == result.keys.end())
      return result.keys.push_back(key);
    *same = {key.neuron, std::min(same->least, key.least), std::max(same->most, key.most)};
  }

  void addSources(size_t input, ArrayRef<Tensor> sources) {
    for (const Tensor &earlier : result.sources)
      firstPlaces[input] += earlier.count();
    for (const Tensor &source : sources)
      requireNoBorder(result.sources.emplace_back(source), node.inputs[input]);
  }

  void takeUp(size_t input) {
    if (const SharedCases &given = cases[input]) {
      for (const Key &key : given->keys)
        addKey(key);
      for (const Tensor &bound : given->bounds)
        addOnce(result.bounds, bound);
      if (isMoved(node, input))
        addSources(input, given->sources);
    } else if (const Tensor *x = variableAt(input); x && isBoundOfSlice(node, input)) {
      addBound(input, *x);
    } else if (x) {
      addSources(input, *x);
    }
  }

  /// Going forwards, a bound beyond an axis's size acts as that size does.
  void addBound(size_t input, const Tensor &bound) {
    const auto constantAt = [&](size_t index) -> std::vector<double> {
      if (index >= operands.size() || node.inputs[index].empty())
        return {};
      const std::optional<Tensor> &x = operands[index];
      if (!x)
        refuse("Its axes and steps must be constants.");
      return x->elements().values();
    };
    if (llvm::any_of(constantAt(4), [](double step) { return step < 0; }))
      refuse("It steps backwards between bounds that depend on the model's input.\n"
             "Slice forwards, and then reverse the result.");
    const std::vector<double> axes = constantAt(3);
    addOnce(result.bounds, bound);
    for (int64_t at = 0; at < bound.count(); ++at) {
      const Shift &shift = shifts[input].emplace_back(shiftOf(bound, at));
      const int64_t size = longestAlong(at < std::ssize(axes) ? axes[at] : static_cast<double>(at));
      if (const int64_t middle = -shift.sign * shift.offset; shift.sign != 0)
        addKey({shift.origin, middle - size, middle + size});
    }
  }

  /// Of the first input, in any case.
  int64_t longestAlong(double axis) const {
    const auto sizeIn = [&](const Tensor &x) {
      return x.dims()[resolveAxis(static_cast<int64_t>(std::clamp(axis, -1e9, 1e9)), x.rank())];
    };
    if (const std::optional<Tensor> &x = operands[0])
      return sizeIn(*x);
    if (!cases[0])
      refuse("It lacks input number 1.");
    int64_t longest = 0;
    for (const std::optional<Case> &one : cases[0]->all)
      longest = std::max(longest, one ? sizeIn(one->numbers) : 0);
    return longest;
  }

  std::optional<Case> operandIn(const Valuation &valuation, size_t input) const {
    if (cases[input])
      return valuation.in(*cases[input]);
    const Tensor *x = variableAt(input);
    if (const std::optional<Tensor> &given = operands[input]; !x)
      return given ? std::optional(Case{*given, {}}) : std::nullopt;
    if (!isBoundOfSlice(node, input))
      return Case{filled(*x, x->type()), countingFrom(1, x->count()).reshaped(x->dims())};
    const Dims values = llvm::map_to_vector(shifts[input], [&](const Shift &shift) {
      return shift.offset + (shift.sign == 0 ? 0 : shift.sign * valuation.of(shift.origin));
    });
    return Case{Tensor::integers(values).reshaped(x->dims()), {}};
  }

  /// The node moves the places of variables as it moves numbers.
  std::optional<Case> importOne(const Valuation &valuation,
                                llvm::function_ref<Tensor(Operands)> import) const {
    Operands numbers(operands.size());
    Operands places(operands.size());
    for (size_t input = 0; input < operands.size(); ++input) {
      const std::optional<Case> one = operandIn(valuation, input);
      if (!one && cases[input])
        return std::nullopt;
      if (!one)
        continue;
      numbers[input] = places[input] = one->numbers;
      if (result.sources.empty() || !isMoved(node, input))
        continue;
      const auto first = static_cast<double>(firstPlaces[input]);
      places[input] = !one->places ? filled(one->numbers, kInt64)
                      : first == 0 ? *one->places
                                   : mapConstant(kInt64, *one->places, [&](Real place) {
                                       return Real{place.value == 0 ? 0 : first + place.value};
                                     });
    }
    Case one{import(std::move(numbers)), {}};
    if (!one.numbers.isConstant() || !one.numbers.elements().isFinite())
      refuse("It is not supported after a slice whose bounds depend on the model's input.");
    if (!result.sources.empty())
      one.places = import(std::move(places));
    return one;
  }

  const GraphNode &node;
  const Operands &operands;
  ArrayRef<SharedCases> cases;
  Dims firstPlaces; ///< For each input, how many elements come before its sources in the result's.
  std::vector<std::vector<Shift>> shifts; ///< For each input that is a bound, of its elements.
  Cases result;
};

/// That of a window which no edge cuts off. If only one case has it, it is no such window.
Dims fullShape(const Cases &cases) {
  std::map<std::pair<int64_t, Dims>, int64_t> counts;
  for (const std::optional<Case> &one : cases.all)
    if (one && one->numbers.count() > 0)
      ++counts[{one->numbers.count(), one->numbers.dims()}];
  if (counts.empty() || (counts.size() > 1 && counts.rbegin()->second == 1))
    refuse("The size of a slice that it reads depends on the model's input,\n"
           "and a verifier needs every size to be known when it is compiled.");
  return counts.rbegin()->first.second;
}

Chooser::Content contentOf(const Case &one, int64_t element) {
  const double place = one.places ? one.places->elements()[element].value : 0;
  return {one.numbers.elements()[element], static_cast<int32_t>(place) - 1};
}

/// For each element, the content that it has in most cases, if any has a majority (Boyer and
/// Moore).
std::vector<Chooser::Content> usualContents(ArrayRef<const Case *> cases, int64_t count) {
  std::vector<Chooser::Content> usual(count);
  std::vector<int64_t> leads(count);
  for (const Case *one : cases)
    for (int64_t element = 0; one && element < count; ++element) {
      const Chooser::Content content = contentOf(*one, element);
      if (leads[element] == 0)
        usual[element] = content;
      leads[element] += content == usual[element] ? 1 : -1;
    }
  // Without a majority, zero is as good as any, and takes nothing from the others.
  for (int64_t element = 0; element < count; ++element)
    if (4 * leads[element] < std::ssize(cases))
      usual[element] = {};
  return usual;
}

/// For each case, whether it is the one.
Tensor truthsOf(Emitter &emit, ArrayRef<Key> keys) {
  std::vector<Scaled> distances;
  for (const auto [axis, key] : llvm::enumerate(keys)) {
    const int64_t neurons = net::shapeOf(key.neuron.value).neurons();
    const Tensor x =
        emit.pick(Tensor::variable(key.neuron.value, {neurons}), {}, {key.neuron.index});
    const Tensor held =
        clipped(emit, x, static_cast<double>(key.least), static_cast<double>(key.most));
    Dims dims(keys.size(), 1);
    dims[axis] = key.count();
    distances.push_back({distancesFrom(emit, held, key.least, key.count()).reshaped(dims)});
  }
  return isZeroDistance(emit, emit.sum(distances));
}

} // namespace

SharedCases importByCases(const GraphNode &node, const Operands &operands,
                          ArrayRef<SharedCases> cases,
                          llvm::function_ref<Tensor(Operands)> import) {
  CaseImporter importer(node, operands, cases);
  return importer.applies() ? importer.run(import) : nullptr;
}

std::optional<Tensor> commonConstant(const Cases &cases) {
  const Tensor &first = firstOf(cases).numbers;
  const auto isFirst = [&](const std::optional<Case> &one) {
    return one && one->numbers.dims() == first.dims() &&
           llvm::all_of(llvm::seq(first.count()), [&](int64_t at) {
             return one->numbers.elements()[at] == first.elements()[at];
           });
  };
  const bool isCommon =
      cases.sources.empty() && !first.type().isFloat() && llvm::all_of(cases.all, isFirst);
  return isCommon ? std::optional(first) : std::nullopt;
}

Tensor asVariable(Emitter &emit, const Cases &cases) {
  const Dims dims = fullShape(cases);
  const int64_t count = countOf(dims);
  const auto defined = llvm::map_to_vector(cases.all, [&](const std::optional<Case> &one) {
    return one && one->numbers.dims() == dims ? &*one : nullptr;
  });
  Chooser chooser(emit, cases.sources, dims, usualContents(defined, count));
  Chooser failures(emit, {}, {});
  for (const auto [number, one] : llvm::enumerate(defined)) {
    if (!one)
      failures.add(0, number, {{1}});
    for (int64_t element = 0; one && element < count; ++element)
      chooser.add(element, number, contentOf(*one, element));
  }
  // Bounds that turn out to be constants leave one case, which needs no truth.
  const Tensor truths = cases.keys.empty() ? Tensor::scalar({1}) : truthsOf(emit, cases.keys);
  std::vector<Tensor> conditions = cases.bounds;
  if (llvm::is_contained(defined, nullptr))
    conditions.push_back(zeroWithin(emit, failures.chosenBy(truths), 0, 0));
  return emit.sum({{chooser.chosenBy(truths)}, {zeroWhereDefined(emit, conditions)}})
      .withType(firstOf(cases).numbers.type());
}

} // namespace approx::importer
