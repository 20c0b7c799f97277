// RUN: approx-opt %s --emit=cuda | FileCheck %s

// Wide tiles that are full are the quickest.
// CHECK: RowTile<{{.*}}, 4, true> tile
func.func @full() attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
  %result = kernel.contract <1x128xf32> [#net.term<edges = dense<0> : tensor<1x3xi32>,
                                                   matrices = dense<0.5> : tensor<1x2x128xf32>>]
      rows(%rows) {absolute = array<i1>, depth = 3}
      : (!kernel.rows<1x2xf32>) -> !kernel.rows<1x128xf32> {
    kernel.scan () : () -> () {
    ^bb0(%key: f32, %entry: f32):
      kernel.tally 0, %entry : f32
      kernel.yield %entry : f32
    }
    kernel.yield
  }
  return
}

// Two wide tiles would waste a quarter of their work.
// CHECK: RowTile<{{.*}}, 2, true> tile
func.func @ragged() attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
  %result = kernel.contract <1x96xf32> [#net.term<edges = dense<0> : tensor<1x3xi32>,
                                                   matrices = dense<0.5> : tensor<1x2x96xf32>>]
      rows(%rows) {absolute = array<i1>, depth = 3}
      : (!kernel.rows<1x2xf32>) -> !kernel.rows<1x96xf32> {
    kernel.scan () : () -> () {
    ^bb0(%key: f32, %entry: f32):
      kernel.tally 0, %entry : f32
      kernel.yield %entry : f32
    }
    kernel.yield
  }
  return
}

// Wider tiles of float64 do not fit in the registers.
// CHECK: RowTile<{{.*}}, 2, true> tile
func.func @doubles() attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  %result = kernel.contract <1x128xf64> [#net.term<edges = dense<0> : tensor<1x3xi32>,
                                                   matrices = dense<0.5> : tensor<1x2x128xf32>>]
      rows(%rows) {absolute = array<i1>, depth = 3}
      : (!kernel.rows<1x2xf64>) -> !kernel.rows<1x128xf64> {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.tally 0, %entry : f64
      kernel.yield %entry : f64
    }
    kernel.yield
  }
  return
}
