// Back-substitutions share their steps, so a program is linear in the network's depth.
// RUN: approx-opt %s --analyses=bounds --emit=mlir --stage=approx | FileCheck %s
// RUN: approx-opt %s --analyses=bounds --emit=mlir | FileCheck %s --check-prefix=KERNEL

// CHECK-LABEL: @crown.f32()
// CHECK:         %[[FIRST:.+]] = approx.steps
// CHECK:           approx.concretize {{.*}} !approx.region
// CHECK:         approx.tighten
// CHECK:           approx.continue %{{.+}} with %[[FIRST]] :
// CHECK:         %[[SECOND:.+]] = approx.steps
// CHECK-NEXT:    ^bb0
// CHECK-NEXT:      approx.backsubstitute
// CHECK-NEXT:      approx.substitute
// CHECK-NEXT:      approx.concretize
// CHECK-NEXT:      approx.continue %{{.+}} with %[[FIRST]] :
// CHECK:         approx.tighten
// CHECK:           approx.continue %{{.+}} with %[[SECOND]] :

// The layer that the residual passes by is on one path of two, so no steps are shared from there.
// CHECK:         %[[THIRD:.+]] = approx.steps
// CHECK:           approx.continue %{{.+}} with %[[SECOND]] :
// CHECK:         approx.tighten
// CHECK:           approx.continue %{{.+}} with %[[THIRD]] :
// CHECK-NOT:     approx.steps :
// CHECK:         approx.bound
// CHECK:           approx.backsubstitute %{{.+}}, %{{.+}} [
// CHECK:           approx.continue %{{.+}} with %[[THIRD]] :

// KERNEL-LABEL: @crown.f32()
// KERNEL-COUNT-3: = kernel.routine
// KERNEL-NOT:     = kernel.routine
// KERNEL-LABEL: @"alpha-crown.f64"()
// KERNEL:         = kernel.routine
// KERNEL:         kernel.once

!pair = tensor<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<[[[1.0, 2.0], [3.0, -4.0]]]> : tensor<1x2x2xf32>>

func.func @network(%x: !pair) -> !pair {
  %first = net.linear %x [#dense] : (!pair) -> !pair
  %a = net.activation <"relu"> %first : !pair
  %second = net.linear %a [#dense] : (!pair) -> !pair
  %b = net.activation <"relu"> %second : !pair
  %third = net.linear %b [#dense] : (!pair) -> !pair
  %c = net.activation <"relu"> %third : !pair
  %branch = net.linear %c [#dense] : (!pair) -> !pair
  %d = net.activation <"relu"> %branch : !pair
  %residual = net.linear %d, %c [#dense, #dense] : (!pair, !pair) -> !pair
  return %residual : !pair
}
