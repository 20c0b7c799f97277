// RUN: approx-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: module @round_trip
// CHECK-SAME:    #weights.transposed<#weights.scaled<source = #weights.parameter<0, fits_float32 = true> : tensor<1x2x3xf32>,
// CHECK-SAME:      columns = #weights.parameter<1, fits_float32 = false> : tensor<1x3xf64>> : tensor<1x2x3xf64>> : tensor<1x3x2xf64>
// CHECK-SAME:    #weights.dual_norms<#net.term<{{.*}}>, euclidean = true> : tensor<1x3xf64>
// CHECK-SAME:    #weights.gain<#net.term<{{.*}}>> : tensor<1x1xf64>
#source = #weights.parameter<0, fits_float32 = true> : tensor<1x2x3xf32>
#factors = #weights.parameter<1, fits_float32 = false> : tensor<1x3xf64>
#scaled = #weights.scaled<source = #source, columns = #factors> : tensor<1x2x3xf64>
#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = #scaled>
module @round_trip attributes {weights.tables = [
  #weights.transposed<#scaled> : tensor<1x3x2xf64>,
  #weights.dual_norms<#term, euclidean = true> : tensor<1x3xf64>,
  #weights.gain<#term> : tensor<1x1xf64>]} {}

// -----

// expected-error @+1 {{one f64 factor for each of its rows or columns}}
#too_few_factors = #weights.scaled<source = dense<1.0> : tensor<1x2x3xf32>, columns = dense<2.0> : tensor<1x2xf64>> : tensor<1x2x3xf64>

// -----

// The products are not floats, so a program in f32 has to cover their rounding.
// expected-error @+1 {{takes stored f32 matrices to f64 matrices}}
#narrow_products = #weights.scaled<source = dense<1.0> : tensor<1x2x3xf32>, columns = dense<0.1> : tensor<1x3xf64>> : tensor<1x2x3xf32>

// -----

// expected-error @+1 {{exchanges the last two sizes}}
#same_shape = #weights.transposed<dense<1.0> : tensor<1x2x3xf32>> : tensor<1x2x3xf32>
