// RUN: approx-opt %s --approx-to-kernel | FileCheck %s --implicit-check-not=approx. --implicit-check-not=kernel.rows

!point = !approx.point<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>
#order = dense<[1, 0]> : tensor<2xi32>

// Each op is one kernel with one plane. ReLU's is marked sparse.
// CHECK-LABEL: @layer
// CHECK-NEXT:    %[[X:.+]] = kernel.map
// CHECK-NEXT:      kernel.read "x" {order = dense<[1, 0]>
// CHECK:         %[[Y:.+]] = kernel.contract {{.*}} planes(%[[X]]) {absolute = array<i1: false>
// CHECK-NEXT:    ^bb0(%[[SUM:.+]]: f64):
// CHECK-NEXT:      %[[BIAS:.+]] = kernel.lookup dense<2.500000e-01>
// CHECK-NEXT:      arith.addf %[[SUM]], %[[BIAS]]
// CHECK:         %[[Z:.+]] = kernel.map <1x2xf64> : () -> !kernel.plane<1x2xf64, sparse = true>
// CHECK-NEXT:      kernel.get %[[Y]]
// CHECK:           %[[OUTPUT:.+]] = kernel.get %[[Z]]
// CHECK-NEXT:      kernel.write %[[OUTPUT]] to "y" {order = dense<[1, 0]>
func.func @layer()
    attributes {kernel.arguments = {x = tensor<2xf64>}, kernel.results = {y = tensor<2xf64>}} {
  %x = approx.point "x" {order = #order} : !point
  %y = approx.linear %x [#dense] {bias = dense<0.25> : tensor<1x2xf64>} : (!point) -> !point
  %z = approx.activate <"relu"> %y : !point
  approx.output %z to "y" {order = #order} : !point
  return
}

// Must not fire: a leaky ReLU makes no zeros to skip.
// CHECK-LABEL: @leaky_relu_is_not_sparse
// CHECK-NOT:     sparse = true
func.func @leaky_relu_is_not_sparse() attributes {kernel.arguments = {x = tensor<2xf64>}} {
  %x = approx.point "x" {order = #order} : !point
  %y = approx.activate <"leaky_relu", [0.125]> %x : !point
  return
}

// CHECK-LABEL: @pull_back_multiplies_by_the_slope
// CHECK:         kernel.map
// CHECK:         kernel.map
// CHECK:           arith.select
// CHECK:           arith.mulf
func.func @pull_back_multiplies_by_the_slope() attributes {kernel.arguments = {x = tensor<2xf64>}} {
  %x = approx.point "x" {order = #order} : !point
  %dx = approx.pull_back <"relu"> %x at %x : !point
  return
}

// CHECK-LABEL: @jumps_are_found_in_a_point_as_a_box
// CHECK:         arith.constant 2.000000e+01
// CHECK-COUNT-2: kernel.write
func.func @jumps_are_found_in_a_point_as_a_box()
    attributes {kernel.arguments = {x = tensor<2xf64>},
                kernel.results = {y_lower = tensor<2xf64>, y_upper = tensor<2xf64>}} {
  %x = approx.point "x" {order = #order} : !point
  %box = approx.enclose %x : (!point) -> !approx.box<1x2xf64>
  %jumps = approx.jumps <"threshold_softplus", [20.0]> %box
      : (!approx.box<1x2xf64>) -> !approx.box<1x2xf64>
  approx.output %jumps to "y" {order = #order} : !approx.box<1x2xf64>
  return
}
