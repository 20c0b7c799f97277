// Neither target takes a program that no call could bind.
// RUN: approx-opt %s --kernel-to-cpu --split-input-file --verify-diagnostics
// RUN: sed '/^.. -----/q' %s > %t.mlir
// RUN: not approx-opt %t.mlir --emit=cuda 2>&1 | FileCheck %s

// CHECK: error: has a field "x" of a type
// expected-error @below {{has a field "x" of a type that no call has}}
func.func @floats() attributes {kernel.arguments = {x = tensor<2xf32>}} {
  return
}

// -----

// expected-error @below {{has a field "x" of a type that no call has}}
func.func @rows_of_any_size() attributes {kernel.arguments = {x = tensor<2x?xf64>}} {
  return
}

// -----

// expected-error @below {{has more fields than a call can pass}}
func.func @thirteen_results()
    attributes {kernel.arguments = {},
                kernel.results = {a = f64, b = f64, c = f64, d = f64, e = f64, f = f64, g = f64,
                                  h = f64, i = f64, j = f64, k = f64, l = f64, m = f64}} {
  return
}

// -----

// expected-error @below {{never writes its result "output"}}
func.func @silent() attributes {kernel.arguments = {}, kernel.results = {output = f64}} {
  return
}
