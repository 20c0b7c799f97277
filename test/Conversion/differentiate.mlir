// RUN: approx-opt %s --split-input-file --net-differentiate | FileCheck %s

// The head ends after the first activation.
// CHECK-LABEL: @"network.tangent-head"(
// CHECK:         net.linear
// CHECK-NOT:       bias
// CHECK-NEXT:    net.scale %{{.+}} {place = 0 : i64, sparse}
// CHECK-NEXT:    net.reorder
// CHECK-LABEL: @"network.cotangent-head"(
// CHECK:         net.scale %{{.+}} {place = 0 : i64, sparse}
// CHECK-NEXT:    net.linear {{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, -4.000000e+00]
// CHECK-LABEL: @network.tangent(
// CHECK:         net.linear {{.*}}[1.000000e+00, 2.000000e+00], [3.000000e+00, -4.000000e+00]
// CHECK-NEXT:    net.scale %{{.+}} {place = 2 : i64}
// CHECK-NEXT:    net.reorder

// Backwards the layers come in reverse, and then the sum of the gradient's sizes.
// CHECK-LABEL: @network.cotangent(
// CHECK:         net.scale %{{.+}} {place = 2 : i64}
// CHECK-NEXT:    net.linear
// CHECK-NEXT:    net.scale %{{.+}} {place = 0 : i64, sparse}
// CHECK-NEXT:    %[[GRADIENT:.+]] = net.linear
// CHECK-NEXT:    %[[SIZES:.+]] = net.activation <"abs"> %[[GRADIENT]]
// CHECK-NEXT:    net.linear %[[SIZES]] {{.*}} -> tensor<1x1xf64>
// CHECK-LABEL: @network(
!pair = tensor<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<[[[1.0, 2.0], [3.0, -4.0]]]> : tensor<1x2x2xf32>>
func.func @network(%x: !pair) -> !pair {
  %a = net.linear %x [#dense] {bias = dense<0.5> : !pair} : (!pair) -> !pair
  %b = net.activation <"relu"> %a : !pair
  %c = net.linear %b [#dense] : (!pair) -> !pair
  %d = net.activation <"tanh"> %c : !pair
  return %d : !pair
}

// -----

// Must not have a head: the input passes the first activation by. Its two gradients are summed.
// CHECK-NOT:   head
// CHECK-LABEL: @network.tangent(
// CHECK-NOT:   head
// CHECK-LABEL: @network.cotangent(
// CHECK:         %[[OUTER:.+]] = net.scale %{{.+}} {place = 2 : i64}
// CHECK:         %[[INNER:.+]] = net.scale %{{.+}} {place = 0 : i64, sparse}
// CHECK-NEXT:    net.linear %[[OUTER]], %[[INNER]]
!pair = tensor<1x2xf64>
#copy = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2xf32>>
func.func @network(%x: !pair) -> !pair {
  %a = net.activation <"relu"> %x : !pair
  %b = net.linear %a, %x [#copy, #copy] : (!pair, !pair) -> !pair
  %c = net.activation <"tanh"> %b : !pair
  return %c : !pair
}
