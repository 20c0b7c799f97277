#include "Products.h"

#include "Elementwise.h"
#include "Table.h"

using llvm::ArrayRef;

namespace approx::importer {
namespace {

Tensor swapLastAxes(const Tensor &x) { return x.withAxisMoved(-1, -2); }

Dims batchOf(const Tensor &x) { return Dims(ArrayRef(x.dims()).drop_back(2)); }

/// Both have two axes or more.
Dims productDims(const Tensor &a, const Tensor &b) {
  if (a.dims().back() != b.dims()[b.rank() - 2])
    refuse("It multiplies matrices of the shapes {0} and {1}, whose inner sizes differ.\n"
           "Check the shape of the model's input, and export the model again.",
           describe(a.dims()), describe(b.dims()));
  return joined(broadcastDims(batchOf(a), batchOf(b)), {a.dims()[a.rank() - 2], b.dims().back()});
}

/// For each row of the product, the row of `a` and the matrix of `b` that give it.
std::vector<net::Edge> rowEdges(const Tensor &a, const Tensor &b, ArrayRef<int64_t> dims) {
  const Indices rows = broadcastIndices(ArrayRef(a.dims()).drop_back(), dims.drop_back());
  const Indices matrices = broadcastIndices(joined(batchOf(b), {1}), dims.drop_back());
  std::vector<net::Edge> edges;
  edges.reserve(rows.size());
  for (int32_t row = 0; row < std::ssize(rows); ++row)
    edges.push_back({row, rows[row], matrices[row]});
  return edges;
}

Tensor productOfVariables(Emitter &emit, const Tensor &a, const Tensor &b, const Dims &dims) {
  const int64_t inner = a.dims().back();
  const Dims pairs = joined(dims, {inner}); // [batch..., row, column, inner]
  const Tensor columns = swapLastAxes(b);
  return emit.sumsOfProducts(
      a, broadcastIndices(joined(ArrayRef(a.dims()).drop_back(), {1, inner}), pairs), columns,
      broadcastIndices(joined(batchOf(b), {1, dims.back(), inner}), pairs), dims);
}

/// A vector is a row on the left and a column on the right, and loses that axis afterwards.
Tensor matMul(Node &node) {
  const Tensor &a = node.inputWithAxes(0, 1);
  const Tensor &b = node.inputWithAxes(1, 1);
  const Tensor result = product(node.emit, a.rank() == 1 ? a.reshaped({1, a.count()}) : a,
                                b.rank() == 1 ? b.reshaped({b.count(), 1}) : b);
  Dims dims = result.dims();
  if (a.rank() == 1)
    dims.erase(dims.end() - 2);
  if (b.rank() == 1)
    dims.pop_back();
  return result.reshaped(dims);
}

Tensor gemmFactor(Node &node, size_t index, llvm::StringRef transposeFlag) {
  const Tensor &x = node.inputWithAxes(index, 2);
  if (x.rank() != 2)
    refuse("It needs matrices, but has an input of shape {0}. Flatten that input first.",
           describe(x.dims()));
  return node.flag(transposeFlag) ? swapLastAxes(x) : x;
}

/// alpha a b + beta c
Tensor gemm(Node &node) {
  Emitter &emit = node.emit;
  Tensor a = gemmFactor(node, 0, "transA");
  Tensor b = gemmFactor(node, 1, "transB");
  const Tensor alpha = Tensor::scalar({node.real("alpha", 1)});
  const bool scales = uniformValue(alpha) != 1;
  // An engine may apply alpha first or last, as it may any scale after a sum.
  const bool scalesSum = scales && emit.rounding;
  if (scales && !scalesSum) {
    Tensor &weights = b.isConstant() ? b : a;
    weights = emit.sum({{weights, alpha}});
  }
  const Scaled c{node.hasInput(2) ? node.input(2) : Tensor::scalar({}),
                 Tensor::scalar({node.real("beta", 1)})};
  if (c.tensor.isConstant() && !scalesSum)
    return product(emit, a, b, emit.sum(c));
  const Tensor ab = product(emit, a, b);
  return emit.sum({{ab, scalesSum ? alpha : Tensor::scalar({1})},
                   {emit.broadcast(c.tensor, ab.dims()), c.factor}});
}

} // namespace

Tensor product(Emitter &emit, const Tensor &a, const Tensor &b, const Tensor &bias) {
  const Dims dims = productDims(a, b);
  if (!a.isConstant() && !b.isConstant()) {
    const Tensor ab = productOfVariables(emit, a, b, dims);
    return uniformValue(bias) == 0 ? ab : emit.sum({{ab}, {emit.broadcast(bias, dims)}});
  }
  if (!b.isConstant())
    return swapLastAxes(
        product(emit, swapLastAxes(b), swapLastAxes(a), swapLastAxes(emit.broadcast(bias, dims))));
  return emit.apply(a, rowEdges(a, b, dims),
                    b.reshaped({countOf(batchOf(b)), a.dims().back(), dims.back()}),
                    Dims(llvm::drop_end(dims)), bias);
}

std::vector<Operator> productOperators() {
  return {
      {"Gemm", gemm, Variables::Any},
      {"MatMul", matMul, Variables::Any},
  };
}

} // namespace approx::importer
