// RUN: approx-opt %s --net-interpret=analyses=jacobian -o %t.mlir
// RUN: approx-opt %t.mlir | FileCheck %s --implicit-check-not=net.scale
// RUN: approx-opt %t.mlir --approx-to-kernel | FileCheck %s --check-prefix=KERNEL

// CHECK-LABEL: @"cotangent-head"()
// CHECK-NOT:     approx.tighten
// CHECK:         approx.output

// Fast-Lip is the boxes alone, and RecurJac tightens them before each product.
// CHECK-LABEL: @cotangent()
// CHECK:         %[[LAST:.+]] = approx.given "derivatives"
// CHECK:         approx.scale %{{.+}} by %[[LAST]]
// CHECK:         %[[FIRST:.+]] = approx.given "derivatives" {{.*}}sparse
// CHECK-NEXT:    %[[TIGHT:.+]] = approx.tighten %{{.+}}, %{{.+}} by %[[FIRST]]
// CHECK:         approx.relax %[[TIGHT]] by %[[FIRST]]
// CHECK:         approx.bound

// For their sum, only the entries whose signs are open get bounds of their own.
// CHECK-LABEL: @"cotangent-sum"()
// CHECK-NOT:     approx.bound
// CHECK:         %[[GRADIENT:.+]] = approx.tighten for <"abs">
// CHECK:         approx.relax for <"abs"> %[[GRADIENT]]

// CHECK-LABEL: @slopes()
// CHECK-SAME:    kernel.results = {found_lower = tensor<4xf64>, found_upper = tensor<4xf64>}
// CHECK:         %[[TIGHT:.+]] = approx.tighten for <"tanh">
// CHECK:         %[[SLOPES:.+]] = approx.slopes <"tanh"> %[[TIGHT]]
// CHECK-NEXT:    approx.output %[[SLOPES]] to "found" {offset = 2

// The matrix's spectral norm is 5.11667.
// CHECK-LABEL: @gain()
// CHECK:         approx.linear {{.*}}dense<5.11667

// KERNEL-LABEL: @cotangent()
// KERNEL:         kernel.repeat
// KERNEL:           kernel.contract {{.*}}[1.000000e+00, 2.000000e+00], [3.000000e+00, -4.000000e+00]{{.*}} rows(

!pair = tensor<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<[[[1.0, 2.0], [3.0, -4.0]]]> : tensor<1x2x2xf32>>

func.func @network(%x: !pair) -> !pair {
  %a = net.linear %x [#dense] : (!pair) -> !pair
  %b = net.activation <"relu"> %a : !pair
  %c = net.linear %b [#dense] : (!pair) -> !pair
  %d = net.activation <"tanh"> %c : !pair
  return %d : !pair
}
