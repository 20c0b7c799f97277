// RUN: approx-opt %s --split-input-file --verify-diagnostics

func.func @given_within_another_layer(%b: !approx.box<1x2xf32>) {
  // expected-error @below {{must have all its values on one grid}}
  %x = approx.given "known" within %b {order = dense<0> : tensor<1xi32>}
      : (!approx.box<1x2xf32>) -> !approx.box<1x1xf32>
  return
}

// -----

func.func @given_twice() {
  // expected-error @below {{order is not a permutation}}
  %x = approx.given "known" {order = dense<0> : tensor<2xi32>} : () -> !approx.box<1x2xf32>
  return
}

// -----

func.func @split_changes_the_precision(%b: !approx.box<1x2xf64>) {
  // expected-error @below {{must have all its values on one grid}}
  %part = approx.split %b {offset = 0} : (!approx.box<1x2xf64>) -> !approx.box<1x2xf32>
  return
}

// -----

func.func @boxes_of_two_precisions(%a: !approx.box<1x2xf32>, %b: !approx.box<1x2xf64>) {
  // expected-error @below {{must have all its values on one grid}}
  %c = approx.meet %a, %b : (!approx.box<1x2xf32>, !approx.box<1x2xf64>) -> !approx.box<1x2xf32>
  return
}

// -----

func.func @zonotope_without_a_range(%z: !approx.zonotope<1x2xf32>) {
  // expected-error @below {{takes a box to stay within for a zonotope}}
  %y = approx.activate <"relu"> %z : !approx.zonotope<1x2xf32>
  return
}

// -----

func.func @form_is_never_bounded(%y: !approx.box<1x1xf32>) {
  // expected-error @below {{must have steps that use one}}
  approx.bound %y {order = dense<0> : tensor<1xi32>} : !approx.box<1x1xf32> {
  ^bb0(%form: !approx.form<1x1xf32>):
  }
  return
}
