// RUN: approx-opt %s --kernel-list-rows | FileCheck %s
// RUN: approx-opt %s --kernel-list-rows --kernel-list-rows | FileCheck %s

!plane = !kernel.plane<1x2xf64>
!rows = !kernel.rows<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>
#order = dense<[0, 1]> : tensor<2xi32>

// CHECK-LABEL: @new_rows_are_ranked_once
// CHECK-NEXT:    %[[X:.+]] = kernel.load
// CHECK-NEXT:    kernel.rank
// CHECK-NEXT:    %[[FIRST:.+]] = kernel.merge %[[X]]
// CHECK-NEXT:    %[[Y:.+]] = kernel.contract {{.*}} rows(%[[X]]) into %[[FIRST]]
// CHECK-NOT:     kernel.rank
// CHECK:         %[[SECOND:.+]] = kernel.merge %[[Y]]
// CHECK-NEXT:    kernel.contract {{.*}} rows(%[[Y]]) into %[[SECOND]]
func.func @new_rows_are_ranked_once()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %x = kernel.load "count" of "rows" {order = #order} : <1x2xf64>
  %y = kernel.contract <1x2xf64> [#dense] rows(%x) {absolute = array<i1>, depth = 3} : (!rows) -> !rows {
    kernel.yield
  }
  %z = kernel.contract <1x2xf64> [#dense] rows(%y) {absolute = array<i1>, depth = 3} : (!rows) -> !rows {
    kernel.yield
  }
  return
}

// CHECK-LABEL: @map_over_rows_gets_its_own_copy
// CHECK:         %[[LISTS:.+]] = kernel.merge
// CHECK-NEXT:    kernel.contract {{.*}}matrices = dense<1.000000e+00> : tensor<1x2xf32>>] rows(%{{.+}}) into %[[LISTS]]
// CHECK-NEXT:      kernel.scan
func.func @map_over_rows_gets_its_own_copy(%x: !rows) attributes {kernel.arguments = {}} {
  %y = kernel.map <1x2xf64> over %x : (!rows) -> !rows {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.yield %key : f64
    }
    kernel.yield
  }
  return
}

// Must not fire: planes have a fixed size.
// CHECK-LABEL: @planes_need_no_lists
// CHECK-NEXT:    kernel.contract
// CHECK-NOT:     into
func.func @planes_need_no_lists(%x: !plane) attributes {kernel.arguments = {}} {
  kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3} : (!plane) -> () {
  ^bb0(%sum: f64):
    kernel.yield
  }
  return
}

// CSE drops a dead kernel, and leaves its lists.
// CHECK-LABEL: @unused_lists_are_dropped
// CHECK-NOT:     kernel.relist
func.func @unused_lists_are_dropped()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %x = kernel.load "count" of "rows" {order = #order} : <1x2xf64>
  %lists = kernel.relist %x : <1x2xf64>
  return
}
