// RUN: approx-opt %s --emit=cuda | FileCheck %s

#dense = #net.term<edges = dense<[[0, 0, 0]]> : tensor<1x3xi32>,
                   matrices = dense<0.5> : tensor<1x2x40xf32>>
!narrow = !kernel.rows<1x2xf32>
!wide = !kernel.rows<1x40xf32>

// A body that treats each row alone runs on the tile that was just multiplied. That also copies
// the one source's list, so there is no merge.
// CHECK-LABEL: The program "fused" runs:
// CHECK:         phase_rank,
// CHECK-NEXT:    phase_contract_rows,
// CHECK-NEXT:    phase_end_query,
func.func @fused() attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
  %result = kernel.contract <1x40xf32> [#dense] rows(%rows) {absolute = array<i1>, depth = 3}
      : (!narrow) -> !wide {
    kernel.scan () : () -> () {
    ^bb0(%key: f32, %entry: f32):
      kernel.tally 0, %entry : f32
      kernel.yield %entry : f32
    }
    kernel.yield
  }
  return
}

// Must not fuse: a running sum needs all of the site's rows, in order.
// CHECK-LABEL: The program "running_sum" runs:
// CHECK:         phase_contract_rows_1,
// CHECK-NEXT:    phase_contract,
func.func @running_sum() attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
  %result = kernel.contract <1x40xf32> [#dense] rows(%rows) {absolute = array<i1>, depth = 3}
      : (!narrow) -> !wide {
    %zero = arith.constant 0.0 : f32
    %total = kernel.scan (%zero) : (f32) -> f32 {
    ^bb0(%key: f32, %entry: f32, %sum: f32):
      %next = arith.addf %sum, %entry : f32
      kernel.tally 0, %next : f32
      kernel.yield %next, %next : f32, f32
    }
    kernel.yield
  }
  return
}

// Must not be a phase: one block would take too long over so large a product.
// CHECK-LABEL: The program "large" runs:
// CHECK:         phase_rank,
// CHECK-NEXT:    contract_rows<<<(8, shares, queries / 1), 128>>>
#large = #net.term<edges = dense<[[0, 0, 0]]> : tensor<1x3xi32>,
                   matrices = dense<0.5> : tensor<1x32x512xf32>>
func.func @large() attributes {kernel.arguments = {count = i64, rows = tensor<?x32xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
      16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31]> : tensor<32xi32>} : <1x32xf32>
  %result = kernel.contract <1x512xf32> [#large] rows(%rows) {absolute = array<i1>, depth = 33}
      : (!kernel.rows<1x32xf32>) -> !kernel.rows<1x512xf32> {
    kernel.scan () : () -> () {
    ^bb0(%key: f32, %entry: f32):
      kernel.tally 0, %entry : f32
      kernel.yield %entry : f32
    }
    kernel.yield
  }
  return
}

// Equal kernels are one function, and a repeat is not unrolled.
// CHECK-LABEL: The program "repeated" runs:
// CHECK-NEXT:    begin_query<<<
// CHECK-NEXT:    the next 2, arguments[0] times
// CHECK-NEXT:    clear<<<
// CHECK-NEXT:    zero_tallies<<<
// CHECK-NEXT:    clear<<<
func.func @repeated() attributes {kernel.arguments = {steps = i64}} {
  kernel.repeat "steps" {
  ^bb0(%round: !kernel.counter):
    kernel.clear
    kernel.zero_tallies
  }
  kernel.clear
  return
}
