// RUN: approx-opt %s --kernel-to-cpu=cpu=x86-64-v3 | FileCheck %s

!plane = !kernel.plane<1x2xf64>
#first = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>

// The first two contractions are one case of the walk. The last has another body, and so another
// function, but it still shares the product.
// CHECK-LABEL: llvm.func @walk
// CHECK:         case 0
// CHECK:           llvm.call @map_1x2(
// CHECK:         case 1
// CHECK:           llvm.mlir.addressof @[[PRODUCT:planes_[_a-z0-9]+]]
// CHECK-NEXT:      llvm.call @contract_1x2(
// CHECK:         case 2
// CHECK:           llvm.mlir.addressof @[[PRODUCT]]
// CHECK-NEXT:      llvm.call @contract_1x2_{{[0-9]+}}(
// CHECK-NOT:     case 3
func.func @layers()
    attributes {kernel.arguments = {x = f64}, kernel.results = {y = tensor<2xf64>}} {
  %x = kernel.map <1x2xf64> : () -> !plane {
    %argument = kernel.read "x"
    kernel.yield %argument : f64
  }
  %y = kernel.contract <1x2xf64> [#first] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  %z = kernel.contract <1x2xf64> [#first] planes(%y) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  kernel.contract <1x2xf64> [#first] planes(%z) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> () {
  ^bb0(%sum: f64):
    kernel.write %sum to "y" {order = dense<[0, 1]> : tensor<2xi32>}
    kernel.yield
  }
  return
}
