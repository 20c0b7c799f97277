#include "approx/Domains/Domains.h"

namespace approx {

void output(Builder &builder, const Buffers &value, llvm::StringRef field, mlir::ElementsAttr order,
            int64_t offset) {
  kernel::map(builder, {kernel::gridOf(value.planes[0])}, [&](Body &body) {
    if (value.planes.size() == 1) {
      body.write(body.get(value.planes[0]), field, order, offset);
    } else {
      body.write(body.get(value.planes[0]), lowerOf(field), order, offset);
      body.write(body.get(value.planes[1]), upperOf(field), order, offset);
    }
    return Exprs();
  });
}

} // namespace approx
