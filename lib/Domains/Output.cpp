#include "approx/Domains/Domains.h"

namespace approx {

void output(Builder &builder, const Buffers &value, mlir::ElementsAttr order, int64_t offset) {
  const Grid grid = kernel::gridOf(value.planes[0]);
  kernel::map(builder, {grid}, [&](Body &body) {
    for (auto [index, plane] : llvm::enumerate(value.planes))
      body.write(body.get(plane), offset + static_cast<int64_t>(index) * grid.neurons(), order);
    return Exprs();
  });
}

} // namespace approx
