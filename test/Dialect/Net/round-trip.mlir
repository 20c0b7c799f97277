// RUN: approx-opt %s | approx-opt - | FileCheck %s
// RUN: approx-opt %s --mlir-print-op-generic | approx-opt - | FileCheck %s

!pair = tensor<1x2xf64>
!one = tensor<1x1xf64>
#both = dense<[[0, 1]]> : tensor<1x2xi32>

// CHECK-LABEL: @softmax_times_partials
// CHECK-NEXT:    %[[T:.+]] = net.log_sum_exp %arg0 {groups = {{.+}}} : (tensor<1x2xf64>) -> tensor<1x1xf64>
// CHECK-NEXT:    %[[L:.+]] = net.log_softmax %arg0 less %[[T]] : tensor<1x2xf64>, tensor<1x1xf64>
// CHECK-NEXT:    %[[G:.+]] = net.given {place = 4 : i64} : tensor<1x2xf64>
// CHECK-NEXT:    net.product %[[L]], %[[G]] {left = {{.+}}, right = {{.+}}} : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x1xf64>
func.func @softmax_times_partials(%x: !pair) -> !one {
  %total = net.log_sum_exp %x {groups = #both} : (!pair) -> !one
  %logarithms = net.log_softmax %x less %total : !pair, !one
  %partials = net.given {place = 4} : !pair
  %y = net.product %logarithms, %partials {left = #both, right = #both} : (!pair, !pair) -> !one
  return %y : !one
}
