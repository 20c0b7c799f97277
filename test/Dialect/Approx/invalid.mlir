// RUN: approx-opt %s --split-input-file --verify-diagnostics

func.func @half_precision() {
  // expected-error @+2 {{expected sites x channels x f32 or f64}}
  // expected-error @below {{failed to parse}}
  %x = approx.point "x" {order = dense<[0, 1]> : tensor<2xi32>} : !approx.point<1x2xf16>
  return
}

// -----

func.func @order_of_the_wrong_length() {
  // expected-error @below {{order must hold 3 i32 indices}}
  %x = approx.point "x" {order = dense<[0, 1]> : tensor<2xi32>} : !approx.point<1x3xf64>
  return
}

// -----

func.func @chain_in_f32() {
  // expected-error @below {{must give f64}}
  %x = approx.segment {order = dense<[0, 1]> : tensor<2xi32>} : !approx.chain<1x2xf32>
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @mixed_domains(%x: !approx.point<1x2xf64>) {
  // expected-error @below {{must have inputs of its result's}}
  %y = approx.linear %x [#term] : (!approx.point<1x2xf64>) -> !approx.chain<1x2xf64>
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @mixed_precisions(%x: !approx.point<1x2xf32>) {
  // expected-error @below {{must have inputs of its result's}}
  %y = approx.linear %x [#term] : (!approx.point<1x2xf32>) -> !approx.point<1x2xf64>
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @term_of_the_wrong_size(%x: !approx.point<1x2xf64>) {
  // expected-error @below {{has matrices from 2 to 2 channels, but maps 2 to 3}}
  %y = approx.linear %x [#term] : (!approx.point<1x2xf64>) -> !approx.point<1x3xf64>
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @radius_of_the_wrong_size(%x: !approx.chain<1x2xf64>) {
  // expected-error @below {{bias_radius must be f64, with 2 channels}}
  %y = approx.linear %x [#term] {bias_radius = dense<1.0> : tensor<1x3xf64>}
      : (!approx.chain<1x2xf64>) -> !approx.chain<1x2xf64>
  return
}

// -----

func.func @unknown_activation(%x: !approx.point<1x2xf64>) {
  // expected-error @below {{names no activation}}
  %y = approx.activate <"rlu"> %x : !approx.point<1x2xf64>
  return
}

// -----

func.func @missing_parameter(%x: !approx.point<1x2xf64>) {
  // expected-error @below {{names no activation with these parameters}}
  %y = approx.activate <"leaky_relu"> %x : !approx.point<1x2xf64>
  return
}

// -----

func.func @output_decided_twice(%x: !approx.chain<1x2xf64>) {
  // expected-error @below {{order is not a permutation}}
  approx.decide %x {order = dense<0> : tensor<2xi32>} : !approx.chain<1x2xf64>
  return
}
