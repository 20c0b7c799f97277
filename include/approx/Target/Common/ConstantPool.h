// A module's constants, which all programs and targets share.
#pragma once

#include "approx/Dialect/Net/Net.h"
#include "approx/Target/Common/StoredConstants.h"

#include <map>

struct approx_packing;

namespace approx {

/// Each method adds a table on first use, aligned to 64 bytes, and returns its byte offset.
class ConstantPool {
public:
  /// Who makes the forms of a table that differ from the stored one. Code that runs without the
  /// runtime needs the compiler to do it.
  enum class Packer { Runtime, Compiler };

  explicit ConstantPool(Packer packer = Packer::Runtime);
  ~ConstantPool();

  /// `values` as `element`s, with each run along its last axis padded with zeros to `stride`.
  /// The offset is negative if the runtime packs them: see `approx_packing`.
  int64_t table(mlir::ElementsAttr values, mlir::Type element, int64_t stride);

  /// An order as i32, with each site's `shape.channels` entries padded with zeros to `stride`.
  int64_t order(mlir::ElementsAttr order, Shape shape, int64_t stride);

  /// A table of neurons as i32, each as its place where sites of `channels` are `stride` apart.
  /// An entry of -1 stays so.
  int64_t places(mlir::ElementsAttr neurons, int64_t channels, int64_t stride);

  /// The term's edges as i32: for each of `sites` output sites and one more, the index in this
  /// table of the site's first edge; then each edge as (input site, matrix).
  int64_t edges(net::TermAttr term, int64_t sites);

  /// These numbers as they are. Equal lists are stored once.
  int64_t numbers(llvm::ArrayRef<int64_t> values);

  /// What it takes to read some tables.
  struct Reading {
    int64_t storedBytes = 0;
    /// Indices in `packings`, in ascending order.
    std::vector<int64_t> packings;
  };
  Reading reading(llvm::ArrayRef<int64_t> offsets) const;

  const StoredConstants &stored() const { return constants; }
  llvm::ArrayRef<approx_packing> packings() const;
  int64_t packedSize() const;

private:
  int64_t store(mlir::ElementsAttr values);
  int64_t addPacking(mlir::ElementsAttr values, mlir::Type element, int64_t stride);
  template <typename Number>
  int64_t addPadded(mlir::ElementsAttr values, int64_t run, int64_t stride);
  template <typename Number>
  Number *grow(int64_t count, int64_t &offset);
  int64_t reserve(int64_t room);

  const Packer packer;
  StoredConstants constants;
  /// Each lies just before the last.
  std::vector<approx_packing> packed;
  /// Of the stored tables.
  std::map<int64_t, int64_t> sizes;
  /// The offset of each list that `numbers` has been given.
  std::map<std::vector<int64_t>, int64_t> lists;
  /// By source, bytes in an element, and two sizes that fix the layout.
  std::map<std::tuple<const void *, int64_t, int64_t, int64_t>, int64_t> offsets;
};

} // namespace approx
