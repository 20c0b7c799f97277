// A tensor whose elements are chosen by truth values that depend on the model's input.
#pragma once

#include "Emitter.h"

#include <map>

namespace approx::importer {

/// Each element has a usual content, and others that replace it where some truth holds. Of the
/// truths that one element names, at most one may hold.
class Chooser {
public:
  /// A number, or an element of the sources, flattened and joined.
  struct Content {
    Real number{};
    int32_t source = kNone;

    static constexpr int32_t kNone = -1;
    bool operator==(const Content &) const = default;
  };

  /// Zero is the usual content of every element, unless `usual` lists them.
  Chooser(Emitter &emit, std::vector<Tensor> sources, Dims dims, std::vector<Content> usual = {});

  /// Of that element of the sources.
  Content contentOf(int64_t index) const;

  void add(int64_t element, int64_t truth, Content instead);

  Tensor chosenBy(const Tensor &truths);

private:
  /// What adds up to one number of a weighted sum of truths.
  struct Weight {
    int32_t output;
    int32_t truth;
    Real factor;
  };

  /// The number of the gate that lets this source through to this element.
  int32_t gateOf(int64_t element, int32_t source);
  Tensor weighed(const Tensor &x, int64_t outputs, llvm::ArrayRef<Weight> weights);

  Emitter &emit;
  std::vector<Tensor> sources;
  Dims dims;
  std::vector<Content> usual;
  std::vector<Weight> onElements;
  std::vector<Weight> onGates;
  std::map<std::pair<int32_t, int32_t>, int32_t> gates;
};

} // namespace approx::importer
