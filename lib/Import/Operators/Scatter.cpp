// Operators that write updates into a tensor at constant indices.
#include "Elementwise.h"
#include "Table.h"

namespace approx::importer {
namespace {

Tensor added(Emitter &emit, const Tensor &a, const Tensor &b) { return emit.sum({{a}, {b}}); }

using Combine = Tensor (*)(Emitter &, const Tensor &, const Tensor &);

/// Element `i` combines those of `groups[i]`, which count through the sources, in a balanced tree.
Tensor combined(Emitter &emit, std::vector<Tensor> sources, std::vector<Indices> groups,
                const Dims &dims, Combine combine) {
  int64_t next = sources[0].count() + sources[1].count();
  while (llvm::any_of(groups, [](const Indices &group) { return group.size() > 1; })) {
    Indices lefts;
    Indices rights;
    for (Indices &group : groups) {
      Indices rest(group.begin(), group.begin() + std::ssize(group) % 2);
      for (size_t at = rest.size(); at < group.size(); at += 2) {
        lefts.push_back(group[at]);
        rights.push_back(group[at + 1]);
        rest.push_back(static_cast<int32_t>(next++));
      }
      group = std::move(rest);
    }
    const Tensor left = emit.pick(sources, {std::ssize(lefts)}, lefts);
    sources.push_back(combine(emit, left, emit.pick(sources, {std::ssize(rights)}, rights)));
  }
  Indices results;
  for (const Indices &group : groups)
    results.push_back(group.front());
  return emit.pick(sources, dims, results);
}

/// Element `i` of the updates goes to element `targets[i]` of `x`.
Tensor scattered(Emitter &emit, const Tensor &x, const Tensor &updates, const Indices &targets,
                 llvm::StringRef reduction) {
  std::vector<Indices> groups;
  for (const int32_t element : countingUp(x.count()))
    groups.push_back({element});
  for (const auto [update, target] : llvm::enumerate(targets)) {
    Indices &group = groups[target];
    if (reduction == "none" && group.front() != target)
      refuse("It writes to one element twice, in an order that ONNX leaves open.");
    if (reduction == "none")
      group.clear();
    group.push_back(static_cast<int32_t>(x.count() + update));
  }
  const Combine combine = reduction == "mul"   ? multiplied
                          : reduction == "max" ? maximum
                          : reduction == "min" ? minimum
                                               : added;
  Tensor result = combined(emit, {x, updates}, groups, x.dims(), combine);
  if (reduction != "mean")
    return result;
  if (!x.type().isFloat())
    refuse("A mean of integers is not supported. Cast them to floats first.");
  Reals shares;
  for (const Indices &group : groups)
    shares.append(Real{1} / exactly(std::ssize(group)));
  return emit.sum({{result, Tensor::constant(kFloat64, x.dims(), std::move(shares))}});
}

Tensor scatterElements(Node &node) {
  const Tensor &x = node.input(0);
  const Tensor &updates = node.input(2);
  const int64_t axis = resolveAxis(node.integer("axis", 0), x.rank());
  Dims reach = x.dims();
  reach[axis] = kMostElements;
  if (node.input(1).dims() != updates.dims() ||
      !llvm::equal(updates.dims(), reach, std::less_equal()))
    refuse("Its indices of shape {0} and updates of shape {1} do not fit the shape {2}.",
           describe(node.input(1).dims()), describe(updates.dims()), describe(x.dims()));
  Dims strides = stridesOf(x.dims());
  const int64_t stride = std::exchange(strides[axis], 0);
  Indices targets = stridedIndices(updates.dims(), strides);
  for (auto [target, position] : llvm::zip(targets, node.integerInput(1)))
    target += resolveIndex(position, axis, x.dims()) * stride;
  return scattered(node.emit, x, updates, targets,
                   node.choice("reduction", {"none", "add", "mul", "max", "min", "mean"}));
}

/// Each item of the batch has its own place along the axis, from which the updates are written.
Tensor updateCache(Node &node) {
  const Tensor &cache = node.inputWithAxes(0, 2);
  const Tensor &updates = node.inputWithAxes(1, 2);
  const int64_t axis = resolveAxis(node.integer("axis", -2), cache.rank());
  const int64_t room = cache.dims()[axis];
  const int64_t batch = cache.dims().front();
  const Dims starts = node.hasInput(2) ? node.integerInput(2) : Dims(batch, 0);
  Dims dims = cache.dims();
  dims[axis] = updates.rank() > axis ? std::min(updates.dims()[axis], room) : 0;
  if (axis == 0 || updates.dims() != dims || std::ssize(starts) != batch)
    refuse("Its update of shape {0} and its {1} indices do not fit axis {2} of the shape {3}.",
           describe(updates.dims()), starts.size(), axis, describe(cache.dims()));
  const bool wraps = node.choice("mode", {"linear", "circular"}) == "circular";
  if (llvm::any_of(starts,
                   [&](int64_t at) { return at < 0 || (!wraps && at > room - dims[axis]); }))
    refuse("Its write_indices {0} reach outside an axis of size {1}.", describe(starts), room);
  const int64_t stride = stridesOf(dims)[axis];
  Indices targets = stridedIndices(dims, stridesOf(cache.dims()));
  for (auto [update, target] : llvm::enumerate(targets)) {
    const int64_t step = target / stride % room;
    const int64_t start = starts[update / (updates.count() / batch)] % room;
    target += ((start + step) % room - step) * stride;
  }
  return scattered(node.emit, cache, updates, targets, "none");
}

} // namespace

std::vector<Operator> scatterOperators() {
  return {
      {"Scatter", scatterElements, Variables::Any, "Constant indices"},
      {"ScatterElements", scatterElements, Variables::Any, "Constant indices"},
      {"TensorScatter", updateCache, Variables::Any, "Constant indices"},
  };
}

} // namespace approx::importer
