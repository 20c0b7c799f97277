// Numbers need only a weighted sum of the truths. A variable is multiplied by such a sum, its gate.
#include "Chooser.h"

#include "Elementwise.h"
#include "Filter.h"

namespace approx::importer {

Chooser::Chooser(Emitter &emit, std::vector<Tensor> sources, Dims dims, std::vector<Content> usual)
    : emit(emit), sources(std::move(sources)), dims(std::move(dims)), usual(std::move(usual)) {
  this->usual.resize(countOf(this->dims));
}

Chooser::Content Chooser::contentOf(int64_t index) const {
  int64_t within = index;
  for (const Tensor &source : sources) {
    if (within < source.count() && source.isConstant())
      return {source.elements()[within]};
    if (within < source.count())
      break;
    within -= source.count();
  }
  return {{}, static_cast<int32_t>(index)};
}

int32_t Chooser::gateOf(int64_t element, int32_t source) {
  constexpr int64_t kMostGates = kMostElements >> 6;
  if (std::ssize(gates) > kMostGates)
    refuse("Its indices depend on the model's input, and can move elements in over {0} ways.\n"
           "Index a smaller tensor.",
           kMostGates);
  return gates.try_emplace({element, source}, gates.size()).first->second;
}

void Chooser::add(int64_t element, int64_t truth, Content instead) {
  const Content before = usual[element];
  const auto weigh = [&](std::vector<Weight> &weights, int64_t output, Real factor) {
    weights.push_back({static_cast<int32_t>(output), static_cast<int32_t>(truth), factor});
  };
  if (instead.number != before.number)
    weigh(onElements, element, instead.number - before.number);
  if (instead.source == before.source)
    return;
  if (instead.source != Content::kNone)
    weigh(onGates, gateOf(element, instead.source), {1});
  if (before.source != Content::kNone)
    weigh(onGates, gateOf(element, before.source), {-1});
}

Tensor Chooser::weighed(const Tensor &x, int64_t outputs, llvm::ArrayRef<Weight> weights) {
  Filter filter(x.count(), outputs);
  for (const Weight &weight : weights)
    filter.add(weight.output, weight.truth, weight.factor);
  return applyFilters(emit, x.reshaped({x.count()}), {{0, filter}});
}

Tensor Chooser::chosenBy(const Tensor &truths) {
  const int64_t count = std::ssize(usual);
  Reals numbers;
  for (const Content &content : usual)
    numbers.append(content.number);
  // An element whose usual source has no gate is a plain copy of it.
  std::vector<Tensor> all = sources;
  all.push_back(Tensor::constant(kFloat64, {count}, std::move(numbers)));
  int64_t firstNumber = 0;
  for (const Tensor &source : sources)
    firstNumber += source.count();
  Indices plain(count);
  for (const auto [element, content] : llvm::enumerate(usual))
    plain[element] = content.source == Content::kNone || gates.contains({element, content.source})
                         ? static_cast<int32_t>(firstNumber + element)
                         : content.source;
  std::vector<Scaled> parts{{emit.pick(all, {count}, plain)}};
  if (!onElements.empty())
    parts.push_back({weighed(truths, count, onElements)});
  if (!gates.empty()) {
    const int64_t size = std::ssize(gates);
    Indices behind(size);
    std::vector<double> isUsual(size);
    std::vector<Weight> onward;
    for (const auto &[link, gate] : gates) {
      behind[gate] = link.second;
      isUsual[gate] = usual[link.first].source == link.second ? 1 : 0;
      onward.push_back({link.first, gate, {1}});
    }
    const Tensor opening =
        emit.sum({{weighed(truths, size, onGates)},
                  {Tensor::constant(kFloat64, {size}, Reals(std::move(isUsual)))}});
    parts.push_back(
        {weighed(multiplied(emit, opening, emit.pick(sources, {size}, behind)), count, onward)});
  }
  return emit.sum(parts).reshaped(dims);
}

} // namespace approx::importer
