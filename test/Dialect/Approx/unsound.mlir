// RUN: approx-opt %s --verify-diagnostics
// Each edit of a sound back-substitution loses a part of its bound, or of its rounding.

// RUN: sed '/%%on_region = /d' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=DROPPED
// DROPPED: error: 'approx.backsubstitute' op has a form that must be used once

// RUN: sed '/%%second_offset = /s/depth = 3/depth = 0/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=DEPTH
// DEPTH: error: 'approx.backsubstitute' op sums to a depth of 3, and only 0 roundings have been charged

// RUN: sed '/%%first_offset = /s/depth = 3/depth = 2/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: error: 'approx.backsubstitute' op sums to a depth of 3, and only 2 roundings have been charged

// RUN: sed '/%%biased = /d; s/backsubstitute %%biased/backsubstitute %%outputs/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=BIAS
// BIAS: error: 'approx.backsubstitute' op takes a form through a layer whose offset has not been added

// RUN: sed '/%%biased = /s/second_offset/first_offset/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=OFFSET
// OFFSET: error: 'approx.backsubstitute' op takes a form through a term that its offset lacks

// RUN: sed '/%%lines = /s/%%before/%%hull/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=LINES
// LINES: error: 'approx.substitute' op needs the lines of the activation that its form is on

// RUN: sed '/%%on_region = /s/%%region : .*/%%before : (!form, !box) -> !form/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=BOX
// BOX: error: 'approx.concretize' op needs the box, the region or the offset of its form's layer

// RUN: sed '/^    approx.continue/d' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=UNFINISHED
// UNFINISHED: error: 'approx.offset' op has a term that a form does not go through

!region = !approx.region<1x2xf32>
!box = !approx.box<1x2xf32>
!form = !approx.form<1x2xf32>
#order = dense<[0, 1]> : tensor<2xi32>
#first = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>
#second = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<3.0> : tensor<1x2x2xf32>>

func.func @crown() {
  %region = approx.region {order = #order} : () -> !region
  %hull = approx.hull %region : (!region) -> !box
  %first_offset = approx.offset %region [#first] {depth = 3} : (!region) -> !box
  %before = approx.linear %region [#first] : (!region) -> !box
  %lines = approx.relax for <"relu"> %before {depth = 0} : (!box) -> !approx.lines<1x2xf32>
  %after = approx.activate <"relu"> %before : !box
  %second_offset = approx.offset %after [#second] {depth = 3} : (!box) -> !box
  %y = approx.linear %after [#second] : (!box) -> !box
  %from_first = approx.steps : !approx.steps<1x2xf32> {
  ^bb0(%form: !form):
    %on_inputs = approx.backsubstitute %form [#first] onto %hull {depth = 3} : (!form, !box) -> !form
    %on_region = approx.concretize %on_inputs over %region : (!form, !region) -> !form
  }
  approx.bound %y {order = #order} : !box {
  ^bb0(%outputs: !form):
    %biased = approx.concretize %outputs over %second_offset : (!form, !box) -> !form
    %on_after = approx.backsubstitute %biased [#second] onto %after {depth = 3} : (!form, !box) -> !form
    %on_before = approx.substitute %on_after by %lines : (!form, !approx.lines<1x2xf32>) -> !form
    %rest = approx.concretize %on_before over %first_offset : (!form, !box) -> !form
    approx.continue %rest with %from_first : !form, !approx.steps<1x2xf32>
  }
  return
}
