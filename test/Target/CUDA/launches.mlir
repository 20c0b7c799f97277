// RUN: approx-opt %s --emit=cuda | FileCheck %s

#dense = #net.term<edges = dense<[[0, 0, 0]]> : tensor<1x3xi32>,
                   matrices = dense<0.5> : tensor<1x2x40xf32>>
!narrow = !kernel.rows<1x2xf32>
!wide = !kernel.rows<1x40xf32>

// A body that treats each row alone runs on the tile that was just multiplied.
// CHECK-LABEL: The program "fused" launches:
// CHECK:         merge_count<<<
// CHECK-NEXT:    merge_reserve<<<
// CHECK-NEXT:    merge_fill<<<
// CHECK-NEXT:    contract_1x40_rows<<<(2, shares, queries / 1), 128>>>
// CHECK-NEXT:    end_query<<<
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
// CHECK-LABEL: The program "running_sum" launches:
// CHECK:         contract_1x40_rows_1<<<(2, shares,
// CHECK-NEXT:    contract_1x40<<<(1, 1,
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

// Equal kernels are one function, and a repeat is not unrolled.
// CHECK-LABEL: The program "repeated" launches:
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
