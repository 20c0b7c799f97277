// The part of the emitter that keeps track of masks of minus infinity.
#include "Emitter.h"

#include "Refusal.h"
#include "approx/Support/Rounding.h"
#include "approx/Support/Table.h"

using namespace mlir;

namespace approx::importer {

namespace {

[[noreturn]] void refuseInfinities() {
  refuse(
      "It computes with values that a mask has made minus infinity, which only Softmax can read.\n"
      "Mask with a finite number, such as -1e9.");
}

} // namespace

void Emitter::requireNoInfinities(const Tensor &x) const {
  if (!x.isConstant() && infinities.contains(x.value()))
    refuseInfinities();
}

void Emitter::passInfinitiesOn(Operation *op) {
  const Shape shape = net::shapeOf(op->getResult(0));
  std::vector<bool> marks(shape.neurons());
  auto linear = dyn_cast<net::LinearOp>(op);
  if (auto reorder = dyn_cast<net::ReorderOp>(op)) {
    const std::vector<bool> &before = infinities.at(reorder.getInput());
    for (const auto [neuron, from] : llvm::enumerate(Table(reorder.getOrder()).toVector<int32_t>()))
      marks[neuron] = before[from];
  } else if (!linear) {
    refuseInfinities();
  }
  for (size_t index = 0; linear && index < linear.getInputs().size(); ++index) {
    const auto before = infinities.find(linear.getInputs()[index]);
    if (before == infinities.end())
      continue;
    const auto term = cast<net::TermAttr>(linear.getTerms()[index]);
    if (!term.isDiagonal())
      refuseInfinities();
    const Table weights(term.getMatrices());
    for (const net::Edge &edge : term.edgeList())
      for (int64_t channel = 0; channel < shape.channels; ++channel)
        if (before->second[edge.input * shape.channels + channel]) {
          if (!(weights.at(edge.matrix, 0, channel) > 0))
            refuseInfinities();
          marks[edge.output * shape.channels + channel] = true;
        }
  }
  if (llvm::is_contained(marks, true))
    infinities[op->getResult(0)] = std::move(marks);
}

std::vector<bool> Emitter::minusInfinities(const Tensor &x) const {
  std::vector<bool> marks;
  if (x.isConstant() && !x.elements().isFinite())
    for (const double element : x.elements().values())
      marks.push_back(element == -kInfinity);
  if (const auto found = infinities.find(x.isConstant() ? Value() : x.value());
      found != infinities.end())
    for (const int32_t neuron : x.positions())
      marks.push_back(found->second[neuron]);
  return marks;
}

Tensor Emitter::withoutInfinities(const Tensor &x) {
  if (x.isConstant())
    return mapConstant(x.type(), x, [](Real y) { return y.value == -kInfinity ? Real{} : y; });
  const Value copy = sum({{x}}).value();
  infinities.erase(copy);
  return Tensor::variable(copy, x.dims(), x.positions());
}

} // namespace approx::importer
