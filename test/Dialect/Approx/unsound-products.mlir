// RUN: approx-opt %s | approx-opt - | FileCheck %s
// Each edit of a sound back-substitution through a product loses a part of its bound, or of its
// rounding.

// RUN: sed '/%%by_tangents = /s/%%for_b/%%for_a/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=WEIGHTS
// WEIGHTS: error: 'approx.backsubstitute' op takes a form through a term that its offset lacks

// RUN: sed '/%%rest = /d; s/%%rest, %%rest/%%form, %%form/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=REMAINDER
// REMAINDER: error: 'approx.backsubstitute' op takes a form through a layer whose offset has not been added

// RUN: sed '/%%by_planes = /s/%%on_b/%%on_a/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=FACTOR
// FACTOR: error: 'approx.substitute_product' op has a form that must be used once

// RUN: sed '/%%planes = /s/depth = 3/depth = 2/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=DEPTH
// DEPTH: error: 'approx.backsubstitute' op sums to a depth of 3, and only 2 roundings have been charged

// RUN: sed 's/%%y = approx.product.*/%%y = approx.activate <"exp"> %%x : !box/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=LAYER
// LAYER: error: 'approx.substitute_product' op needs the planes of the product that its form is on

!region = !approx.region<1x2xf32>
!box = !approx.box<1x2xf32>
!form = !approx.form<1x2xf32>
!weights = !approx.weights<1x2xf32>
!planes = !approx.planes<1x2xf32>
#order = dense<[0, 1]> : tensor<2xi32>
#own = dense<[[0], [1]]> : tensor<2x1xi32>
#copy = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2xf32>>
#indexed = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<[[0, 1]]> : tensor<1x2xi32>>

// CHECK-LABEL: @parallel_planes
// CHECK:         %[[A:.+]], %[[B:.+]], %[[R:.+]] = approx.linearise_product
// CHECK-NEXT:    approx.offset {{.+}} weights(%[[A]], %[[B]]) plus %[[R]]
// CHECK:         approx.backsubstitute {{.+}} weights(%[[A]], %[[B]]) onto
func.func @parallel_planes() {
  %region = approx.region {order = #order} : () -> !region
  %x = approx.hull %region : (!region) -> !box
  %for_a, %for_b, %remainder = approx.linearise_product %x, %x {left = #own, right = #own}
      : (!box, !box) -> (!weights, !weights, !box)
  %offset = approx.offset %x, %x [#indexed, #indexed] weights(%for_a, %for_b) plus %remainder
      {depth = 3} : (!box, !box, !weights, !weights, !box) -> !box
  %y = approx.product %x, %x {left = #own, right = #own} : (!box, !box) -> !box
  approx.bound %y {order = #order} : !box {
  ^bb0(%form: !form):
    %rest = approx.concretize %form over %offset : (!form, !box) -> !form
    %by_tangents = approx.backsubstitute %rest, %rest [#indexed, #indexed] weights(%for_a, %for_b)
        onto %x {depth = 3} : (!form, !form, !weights, !weights, !box) -> !form
    %end = approx.concretize %by_tangents over %region : (!form, !region) -> !form
  }
  return
}

// CHECK-LABEL: @mccormick
// CHECK:         %[[PLANES:.+]] = approx.relax_product
// CHECK:         approx.substitute_product %{{.+}} by %[[PLANES]]
func.func @mccormick() {
  %region = approx.region {order = #order} : () -> !region
  %x = approx.hull %region : (!region) -> !box
  %planes = approx.relax_product %x, %x {depth = 3} : (!box, !box) -> !planes
  %y = approx.product %x, %x {left = #own, right = #own} : (!box, !box) -> !box
  approx.bound %y {order = #order} : !box {
  ^bb0(%form: !form):
    %on_a, %on_b = approx.substitute_product %form by %planes : (!form, !planes) -> (!form, !form)
    %by_planes = approx.backsubstitute %on_a, %on_b [#copy, #copy] onto %x {depth = 3}
        : (!form, !form, !box) -> !form
    %end = approx.concretize %by_planes over %region : (!form, !region) -> !form
  }
  return
}
