// RUN: approx-opt %s --kernel-list-rows --kernel-to-cpu | FileCheck %s

// The scanned row's total is one number, which every lane gets.
// CHECK-LABEL: llvm.func @map_1x2
// CHECK:         vector.broadcast %{{.+}} : f64 to vector<2xf64>
func.func @total_in_a_scan() attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %x = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  %lists = kernel.relist %x : <1x2xf64>
  %y = kernel.map <1x2xf64> into %lists : (!kernel.lists) -> !kernel.rows<1x2xf64> {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      %sum = kernel.total 0
      kernel.yield %sum : f64
    }
    kernel.yield
  }
  return
}
