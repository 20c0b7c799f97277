// RUN: approx-opt %s --net-interpret=analyses=bounds -o %t.mlir
// RUN: approx-opt %t.mlir | FileCheck %s
// RUN: approx-opt %t.mlir --mlir-print-op-generic | approx-opt - | FileCheck %s
// RUN: approx-opt %t.mlir --approx-to-kernel | FileCheck %s --check-prefix=KERNEL

// CHECK-LABEL: @ibp.f32()
// CHECK-NEXT:    %[[REGION:.+]] = approx.region
// CHECK:         %[[A:.+]] = approx.linear %[[REGION]] {{.*}} -> !approx.box<1x2xf32>
// CHECK-NEXT:    approx.activate <"relu"> %[[A]] : !approx.box<1x2xf32>
// CHECK-NOT:     approx.relax
// CHECK:         approx.output

// A box is a centre through the weights and a radius through their absolute values.
// KERNEL-LABEL: @ibp.f32()
// KERNEL-NOT:     kernel.rows
// KERNEL:         kernel.contract {{.*}}absolute = array<i1: false, true>
// KERNEL-NOT:     kernel.rows
// KERNEL:         return

// CHECK-LABEL: @zonotope.f32()
// CHECK:         %[[SYMBOLS:.+]] = approx.symbols
// CHECK:         %[[Z:.+]] = approx.linear %[[SYMBOLS]]
// CHECK-NEXT:    %[[HULL:.+]] = approx.hull %[[Z]]
// CHECK-NEXT:    %[[BOX:.+]] = approx.meet %{{.+}}, %[[HULL]]
// CHECK-NEXT:    approx.activate <"relu"> %[[Z]] within %[[BOX]]

// Inputs, and then unstable neurons, each emit a symbol.
// KERNEL-LABEL: @zonotope.f32()
// KERNEL:         kernel.emit
// KERNEL:         kernel.contract {{.*}} rows(
// KERNEL:         kernel.emit

// With so few inputs a zonotope goes first. The first layer's box is exact, so only the second
// is tightened.
// CHECK-LABEL: @crown.f32()
// CHECK-NOT:     approx.tighten
// CHECK:         approx.activate <"abs"> {{.*}} within
// CHECK:         approx.meet
// CHECK:         %[[LINES:.+]] = approx.relax for <"relu">
// CHECK:         %[[REST:.+]] = approx.steps
// CHECK:           approx.concretize %{{.+}} over %{{.+}} : (!approx.form<1x2xf32>, !approx.region<1x2xf32>)
// CHECK:         %[[TIGHT:.+]] = approx.tighten for <"abs">
// CHECK-NOT:       tuned
// CHECK:           %[[FORM:.+]] = approx.backsubstitute
// CHECK-NEXT:      approx.substitute %[[FORM]] by %[[LINES]]
// CHECK:           approx.continue %{{.+}} with %[[REST]]
// CHECK:         approx.relax for <"abs"> %[[TIGHT]]
// CHECK:         approx.bound

// Back-substitution contracts with the transposes, and keeps no slopes.
// KERNEL-LABEL: @crown.f32()
// KERNEL:         kernel.repeat
// KERNEL:           kernel.contract {{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, -4.000000e+00]{{.*}} rows(
// KERNEL:             kernel.tally
// KERNEL:           kernel.store
// KERNEL-NOT:     kernel.poke
// KERNEL:         return

// CHECK-LABEL: @"alpha-crown.f32"()
// CHECK:         approx.tighten for <"abs"> {{.*}}tuned
// CHECK:         approx.bound {{.*}}tuned

// KERNEL-LABEL: @"alpha-crown.f32"()
// KERNEL:         kernel.repeat
// KERNEL:           kernel.repeat
// KERNEL:             kernel.poke

!pair = tensor<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<[[[1.0, 2.0], [3.0, -4.0]]]> : tensor<1x2x2xf32>>

func.func @network(%x: !pair) -> !pair {
  %a = net.linear %x [#dense] : (!pair) -> !pair
  %b = net.activation <"relu"> %a : !pair
  %c = net.linear %b [#dense] : (!pair) -> !pair
  %d = net.activation <"abs"> %c : !pair
  return %d : !pair
}
