// RUN: approx-opt %s --net-interpret=analyses=bounds | FileCheck %s

// Back-substituting from each of these neurons is too dear to repeat.
// CHECK-LABEL: @"alpha-crown.f64"()
// CHECK:         approx.tighten
// CHECK-NOT:     tuned
// CHECK:         approx.bound {{.*}}tuned

!wide = tensor<1x4096xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<0.5> : tensor<1x4096x4096xf32>>

func.func @network(%x: !wide) -> !wide {
  %a = net.linear %x [#dense] : (!wide) -> !wide
  %b = net.activation <"relu"> %a : !wide
  %c = net.linear %b [#dense] : (!wide) -> !wide
  %d = net.activation <"relu"> %c : !wide
  return %d : !wide
}
