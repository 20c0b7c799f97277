// The bytes of a module's constants, which all programs and targets share.
#pragma once

#include "approx/Dialect/Net/Net.h"

#include <map>

namespace approx {

/// Each method adds a table on first use, aligned to 64 bytes, and returns its byte offset.
class ConstantPool {
public:
  /// `values` as `element`s, with each run along its last axis padded with zeros to `stride`.
  int64_t table(mlir::ElementsAttr values, mlir::Type element, int64_t stride);

  /// An order as i32, with each site's `shape.channels` entries padded with zeros to `stride`.
  int64_t order(mlir::ElementsAttr order, Shape shape, int64_t stride);

  /// The term's edges as i32: for each of `sites` output sites and one more, the index in this
  /// table of the site's first edge; then each edge as (input site, matrix).
  int64_t edges(net::TermAttr term, int64_t sites);

  /// These numbers as they are.
  int64_t numbers(llvm::ArrayRef<int64_t> values);

  int64_t sizeAt(int64_t offset) const { return sizes.at(offset); }

  llvm::ArrayRef<char> bytes() const { return data; }

private:
  template <typename Number>
  int64_t addPadded(mlir::ElementsAttr values, int64_t run, int64_t stride);
  template <typename Number>
  Number *grow(int64_t count, int64_t &offset);

  std::vector<char> data;
  std::map<int64_t, int64_t> sizes;
  /// By source, bytes in an element, and two sizes that fix the layout.
  std::map<std::tuple<const void *, int64_t, int64_t, int64_t>, int64_t> offsets;
};

} // namespace approx
