// Shapes of ONNX tensors, and maps between their row-major indices.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace approx::importer {

using Dims = llvm::SmallVector<int64_t>;
/// For each element of a result, the index of the element that it comes from.
using Indices = std::vector<int32_t>;

/// The number of elements. Refuses a shape that is negative or past the limits, so that no
/// product of its sizes can overflow afterwards.
int64_t countOf(llvm::ArrayRef<int64_t> dims);
Dims stridesOf(llvm::ArrayRef<int64_t> dims);
Dims joined(llvm::ArrayRef<int64_t> first, llvm::ArrayRef<int64_t> second);

/// Counts a negative axis from the end, and refuses one that is out of range.
int64_t resolveAxis(int64_t axis, int64_t rank);
/// As `resolveAxis`, and refuses an axis that is named twice.
Dims resolveAxes(llvm::ArrayRef<int64_t> axes, int64_t rank);
/// As `resolveAxis`, for a position along one axis of a shape.
int32_t resolveIndex(int64_t index, int64_t axis, llvm::ArrayRef<int64_t> dims);
Dims allAxes(int64_t rank);

Indices countingUp(int64_t count);
Indices inverse(const Indices &permutation);
/// Element (i, j, ...) comes from `first + i * strides[0] + j * strides[1] + ...`.
Indices stridedIndices(llvm::ArrayRef<int64_t> dims, llvm::ArrayRef<int64_t> strides,
                       int64_t first = 0);

/// NumPy's broadcasting. Both refuse shapes that do not fit.
Dims broadcastDims(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b);
Indices broadcastIndices(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to);

} // namespace approx::importer
