// RUN: approx-opt %s --approx-to-kernel | FileCheck %s --implicit-check-not=approx.

!chain = !approx.chain<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>
#order = dense<[0, 1]> : tensor<2xi32>
#segment = {from = tensor<2xf64>, to = tensor<2xf64>, begin = f64, end = f64,
            threshold = tensor<2xf64>, pivot = i64}

// The value and the slope take the weights, and the radius their absolute values.
// CHECK-LABEL: @straight_chain_has_no_rows
// CHECK-NOT:     kernel.rows
// CHECK:         kernel.contract {{.*}}absolute = array<i1: false, false, true>
// CHECK-NOT:     kernel.rows
// CHECK:         return
func.func @straight_chain_has_no_rows() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %y = approx.linear %x [#dense] : (!chain) -> !chain
  return
}

// CHECK-LABEL: @each_kink_emits_a_row
// CHECK-COUNT-2: kernel.emit
// CHECK-NOT:     kernel.emit
// CHECK:         kernel.contract {{.*}} rows(%{{.+}})
func.func @each_kink_emits_a_row() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %a = approx.activate <"clip", [0.0, 6.0]> %x : !chain
  %y = approx.linear %a [#dense] : (!chain) -> !chain
  return
}

// CHECK-LABEL: @margins_are_decided_and_reported
// CHECK:         kernel.pick "pivot"
// CHECK:         kernel.contract
// CHECK:           kernel.read "threshold" {order
// CHECK:         %[[TOGGLES:.+]] = kernel.map <1x2xf64> over
// CHECK:           kernel.scan
// CHECK:             kernel.emit
// CHECK:         kernel.report %[[TOGGLES]]
func.func @margins_are_decided_and_reported() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %m = approx.margins %x {order = #order} : !chain
  approx.decide %m {order = #order} : !chain
  return
}
