#include "Marks.h"

#include "approx/Dialect/Net/Net.h"
#include "approx/Support/Table.h"

#include <mlir/IR/Builders.h>

using namespace mlir;

namespace approx::importer {
namespace {

constexpr StringLiteral kNode = "net.node";
constexpr StringLiteral kFormat = "net.format";
constexpr StringLiteral kConstants = "net.constants";
constexpr StringLiteral kSizes = "net.sizes";

int64_t numberOn(Operation *op, StringRef name) {
  const auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? attribute.getInt() : -1;
}

} // namespace

void markNode(Operation *op, int64_t node) {
  op->setAttr(kNode, Builder(op).getI64IntegerAttr(node));
}

void markRounded(Operation *op, ElementType type, int64_t constants, ElementsAttr sizes) {
  Builder builder(op);
  op->setAttr(kFormat, builder.getI64IntegerAttr(type.format));
  op->setAttr(kConstants, builder.getI64IntegerAttr(constants));
  if (sizes)
    op->setAttr(kSizes, sizes);
  // No later node may take it for an exact line.
  if (auto linear = dyn_cast<net::LinearOp>(op); linear && !linear.getBiasRadius()) {
    const int64_t channels = net::shapeOf(linear).channels;
    linear.setBiasRadiusAttr(
        makeTable(op->getContext(), {1, channels}, std::vector(channels, type.leastNormal())));
  }
}

Marks::Marks(Operation *op)
    : node(numberOn(op, kNode)), constants(std::max<int64_t>(numberOn(op, kConstants), 0)),
      sizes(op->getAttrOfType<ElementsAttr>(kSizes)) {
  if (const int64_t format = numberOn(op, kFormat); format >= 0)
    type = ElementType::ofFormat(static_cast<llvm::APFloat::Semantics>(format));
}

void removeMarks(Operation *op) {
  for (const StringRef mark : {kNode, kFormat, kConstants, kSizes})
    op->removeAttr(mark);
}

} // namespace approx::importer
