// RUN: approx-opt %s --net-pair --split-input-file --mlir-print-local-scope | FileCheck %s

!one = tensor<1x1xf64>
#two = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<2.0> : tensor<1x1xf32>>
#more = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<2.25> : tensor<1x1xf32>>
#less = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<-2.0> : tensor<1x1xf32>>

// CHECK-LABEL: @layers_are_subtracted_paired
// CHECK-NEXT:    %[[A:.+]] = net.linear %arg0
// CHECK-NEXT:    %[[F:.+]] = net.activation <"tanh"> %[[A]]
// CHECK-NEXT:    %[[B:.+]] = net.linear %arg0
// CHECK-NEXT:    %[[G:.+]] = net.activation <"tanh"> %[[B]]
// CHECK-NEXT:    %[[D:.+]] = net.linear %arg0 {{.*}}dense<-2.500000e-01> : tensor<1x1xf32>>] {bias = dense<5.000000e-01> : tensor<1x1xf64>}
// CHECK-NEXT:    %[[E:.+]] = net.difference %[[F]], %[[G]] of %[[A]], %[[B]] by %[[D]]
// CHECK-NEXT:    net.linear %[[E]] [{{.*}}dense<2.000000e+00> : tensor<1x1xf32>>] :
// CHECK-NEXT:    return
func.func @layers_are_subtracted(%x: !one) -> !one attributes {net.subtracts} {
  %a = net.linear %x [#two] {bias = dense<1.5> : !one} : (!one) -> !one
  %f = net.activation <"tanh"> %a : !one
  %b = net.linear %x [#more] {bias = dense<1.0> : !one} : (!one) -> !one
  %g = net.activation <"tanh"> %b : !one
  %y = net.linear %f, %g [#two, #less] : (!one, !one) -> !one
  return %y : !one
}

// CHECK-LABEL: @unlike_activations_stay_apart_paired
// CHECK:         %[[F:.+]] = net.activation <"tanh">
// CHECK:         %[[G:.+]] = net.activation <"relu">
// CHECK-NEXT:    %[[E:.+]] = net.linear %[[F]], %[[G]]
// CHECK-NEXT:    net.linear %[[E]]
func.func @unlike_activations_stay_apart(%x: !one) -> !one attributes {net.subtracts} {
  %f = net.activation <"tanh"> %x : !one
  %g = net.activation <"relu"> %x : !one
  %y = net.linear %f, %g [#two, #less] : (!one, !one) -> !one
  return %y : !one
}

// -----

!one = tensor<1x1xf64>
#two = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<2.0> : tensor<1x1xf32>>
#less = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<-2.0> : tensor<1x1xf32>>
#far = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<-0.5> : tensor<1x1xf32>>

// Must not fire: the first has weights that are far apart, and the second is one network.
// CHECK-LABEL: @far_apart
// CHECK-NOT:   _paired
func.func @far_apart(%x: !one) -> !one attributes {net.subtracts} {
  %f = net.activation <"relu"> %x : !one
  %g = net.activation <"relu"> %x : !one
  %y = net.linear %f, %g [#two, #far] : (!one, !one) -> !one
  return %y : !one
}

func.func @not_marked(%x: !one) -> !one {
  %f = net.activation <"relu"> %x : !one
  %g = net.activation <"relu"> %x : !one
  %y = net.linear %f, %g [#two, #less] : (!one, !one) -> !one
  return %y : !one
}

// -----

!one = tensor<1x1xf64>
#plus = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<2.0> : tensor<1x1xf32>, slack = 0.001 : f64>
#minus = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<-2.0> : tensor<1x1xf32>, slack = 0.003 : f64>

// The errors add up to 0.008, and the twin may read values that are only half as large.
// CHECK-LABEL: module attributes {net.limit = 5.120000e+02
// CHECK:       @slack_does_not_cancel_paired
// CHECK-NEXT:    net.linear %arg0, %arg0 {{.*}}dense<-0.5120{{.*}}dense<0.5120{{.*}}slack = 1.562500e-02
module attributes {net.limit = 1024.0 : f64} {
  func.func @slack_does_not_cancel(%x: !one) -> !one attributes {net.subtracts} {
    %y = net.linear %x, %x [#plus, #minus] : (!one, !one) -> !one
    return %y : !one
  }
}

// -----

!two = tensor<1x2xf64>
#first = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<[[9.0, 1.0]]> : tensor<1x2xf64>>
#second = #net.term<edges = dense<0> : tensor<1x3xi32>,
                    matrices = dense<[[[-9.0, 0.0], [0.0, -1.0e-20]]]> : tensor<1x2x2xf64>>

// 1 - 1e-20 is no float64. One term is diagonal and the other dense.
// CHECK-LABEL: @rounding_is_declared_paired
// CHECK-NEXT:    net.linear %arg0 {{.*}}[0.000000e+00, 0.000000e+00], [0.000000e+00, 1.000000e+00]]]> : tensor<1x2x2xf32>, slack = 1.11{{[0-9]*}}E-16
func.func @rounding_is_declared(%x: !two) -> !two attributes {net.subtracts} {
  %y = net.linear %x, %x [#first, #second] : (!two, !two) -> !two
  return %y : !two
}

// -----

!one = tensor<1x1xf64>
!two = tensor<1x2xf64>
#two = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<2.0> : tensor<1x1xf32>>
#left = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<[[[3.0, 0.0]]]> : tensor<1x1x2xf32>>
#right = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<[[[0.0, 4.0]]]> : tensor<1x1x2xf32>>

// CHECK-LABEL: @second_follows_first_paired
// CHECK:         %[[F:.+]] = net.activation
// CHECK:         %[[G:.+]] = net.activation
// CHECK:         %[[E:.+]] = net.difference %[[G]], %[[F]]
// CHECK-NEXT:    net.linear %[[F]], %[[F]], %[[E]] {{.*}}3.000000e+00{{.*}}4.000000e+00{{.*}}4.000000e+00
func.func @second_follows_first(%x: !one) -> !two attributes {net.compares} {
  %a = net.linear %x [#two] : (!one) -> !one
  %f = net.activation <"relu"> %a : !one
  %b = net.linear %x [#two] : (!one) -> !one
  %g = net.activation <"relu"> %b : !one
  %y = net.linear %f, %g [#left, #right] : (!one, !one) -> !two
  return %y : !two
}
