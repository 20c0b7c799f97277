// RUN: approx-opt %s | approx-opt - | FileCheck %s
// RUN: approx-opt %s --mlir-print-op-generic | approx-opt - | FileCheck %s

// CHECK: %[[Y:.+]] = approx.given "known" {order = {{.+}}} : () -> !approx.box<1x2xf32>
// CHECK: approx.split %[[Y]] {offset = 0 : i64}
// CHECK: %[[OUTPUT:.+]] = approx.given "known" {offset = 2 : i64, order = {{.+}}}
// CHECK: approx.dual %[[OUTPUT]]

// Each edit of a sound bound on a subproblem loses a part of it, or its multipliers' ranges.

// RUN: sed '/%%2 = /d' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=DROPPED
// DROPPED: error: 'approx.backsubstitute' op has a form that must be used once

// RUN: sed '/%%bias = /s/depth = 3/depth = 0/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=DEPTH
// DEPTH: error: 'approx.backsubstitute' op sums to a depth of 3, and only 0 roundings have been charged

// RUN: sed '/%%1 = /d; s/backsubstitute %%1/backsubstitute %%on_y/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=BIAS
// BIAS: error: 'approx.backsubstitute' op takes a form through a layer whose offset has not been added

// RUN: sed '/%%part = /d; s/%%part/%%y/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=WHOLE
// WHOLE: error: 'approx.dual' op needs steps of its own, with activations relaxed over an approx.split

!box = !approx.box<1x2xf32>
!lines = !approx.lines<1x2xf32>
!form = !approx.form<1x2xf32>
#order = dense<[0, 1]> : tensor<2xi32>
#weights = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>

func.func @subproblem() {
  %x = approx.given "input" {order = #order} : () -> !box
  %bias = approx.offset %x [#weights] {depth = 3} : (!box) -> !box
  %y = approx.given "known" {order = #order} : () -> !box
  %part = approx.split %y {offset = 0} : (!box) -> !box
  %lines = approx.relax for <"relu"> %part {depth = 0} : (!box) -> !lines
  %z = approx.activate <"relu"> %part : !box
  %last_bias = approx.offset %z [#weights] {depth = 3} : (!box) -> !box
  %output = approx.given "known" {offset = 2, order = #order} : () -> !box
  approx.dual %output {order = #order} : !box {
  ^bb0(%on_output: !form):
    %0 = approx.concretize %on_output over %last_bias : (!form, !box) -> !form
    %on_z = approx.backsubstitute %0 [#weights] onto %z {depth = 3} : (!form, !box) -> !form
    %on_y = approx.substitute %on_z by %lines : (!form, !lines) -> !form
    %1 = approx.concretize %on_y over %bias : (!form, !box) -> !form
    %on_x = approx.backsubstitute %1 [#weights] onto %x {depth = 3} : (!form, !box) -> !form
    %2 = approx.concretize %on_x over %x : (!form, !box) -> !form
  }
  return
}
